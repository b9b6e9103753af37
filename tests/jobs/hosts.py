"""Hosts made of Linux namespaces: each has its own network, host name and /etc/hosts.

The namespaces have no names, so they and their links end with their processes, however a test ends.
"""

import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

_UNSHARE = ["unshare", "--net", "--uts", "--mount"]


@dataclass
class Host:
    pid: int

    def command(self, *words):
        return ["nsenter", f"--target={self.pid}", "--net", "--uts", "--mount", *map(str, words)]

    def run(self, script):
        subprocess.run(self.command("sh", "-ec", script), check=True, timeout=60)


def _skip_without_namespaces():
    for tool in ("ip", "unshare", "nsenter"):
        if not shutil.which(tool):
            pytest.skip(f"network namespaces need Linux and `{tool}` (apt install iproute2 util-linux)")
    trial = subprocess.run([*_UNSHARE, "ip", "link", "add", "type", "veth"], capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(f"network namespaces cannot be made here, which takes root: {trial.stderr.strip()}")


@contextmanager
def host(name, folder, resolves_to="127.0.1.1"):
    """By default its name resolves as Debian's installer has it."""
    _skip_without_namespaces()
    names = folder / f"{name}.hosts"
    names.write_text(f"127.0.0.1 localhost\n{resolves_to} {name}\n")
    script = f"hostname {name}; mount --bind '{names}' /etc/hosts; ip link set lo up; echo ready; exec cat"
    with subprocess.Popen(
        [*_UNSHARE, "sh", "-ec", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as holder:
        assert holder.stdout.readline() == "ready\n"
        yield Host(holder.pid)


def link(first, second, *addresses):
    """A cable between two hosts, with an address for each end."""
    first.run(f"ip link add eth0 type veth peer name eth0 netns {second.pid}")
    for end, address in zip((first, second), addresses, strict=True):
        end.run(f"ip address add {address} dev eth0 {'nodad' * (':' in address)}; ip link set eth0 up")
