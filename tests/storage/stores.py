"""An S3 server, an Azure emulator and HDFS's interface, each on this machine."""

import socket
import subprocess
import time
import uuid
from contextlib import contextmanager

import fsspec
import pytest
from fsspec.implementations.arrow import ArrowFSWrapper
from moto.server import ThreadedMotoServer
from pyarrow.fs import LocalFileSystem

from tests.world import ROOT

AZURITE = ROOT / ".venv/azurite/node_modules/.bin/azurite-blob"
_AZURE_KEY = "c3BoZXJlcmU="


class Hdfs(ArrowFSWrapper):
    """fsspec's own wrapper of HDFS, on a local disk, with HDFS's refusal to move onto a name."""

    def __init__(self, **options):
        super().__init__(LocalFileSystem(), **options)

    def mv(self, path1, path2, **options):
        if self.exists(path2):
            raise OSError(f"HDFS Rename failed: {path2} exists")
        super().mv(path1, path2)


@contextmanager
def hdfs(folder):
    fsspec.register_implementation("hdfs", Hdfs, clobber=True)
    yield f"hdfs://namenode:8020{folder}"


@contextmanager
def s3(_):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    options = {
        "key": "test",
        "secret": "test",
        "endpoint_url": "http://{}:{}".format(*server.get_host_and_port()),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(fsspec.config.conf, "s3", options | {"client_kwargs": {"region_name": "eu-west-1"}})
        fsspec.filesystem("s3").mkdir(bucket := uuid.uuid4().hex)
        yield f"s3://{bucket}"
    server.stop()


@contextmanager
def azure(folder):
    if not AZURITE.exists():
        pytest.skip(f"Azurite is not installed: npm install --prefix {AZURITE.parents[2]} azurite")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    switches = ["--inMemoryPersistence", "--skipApiVersionCheck", "--disableTelemetry", "--silent"]
    connection = f"AccountName=store;AccountKey={_AZURE_KEY};BlobEndpoint=http://127.0.0.1:{port}/store"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AZURITE_ACCOUNTS", f"store:{_AZURE_KEY}")
        patch.setenv("AZURE_STORAGE_CONNECTION_STRING", connection)
        server = subprocess.Popen([AZURITE, f"--blobPort={port}", *switches], cwd=folder)
        try:
            _wait_for_port(port)
            fsspec.get_filesystem_class("abfs").clear_instance_cache()  # one may know an earlier port
            fsspec.filesystem("abfs").mkdir("box")
            yield "abfss://box@store.dfs.core.windows.net"
        finally:
            server.kill()
            server.wait()


def _wait_for_port(port):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError(f"Nothing listens on port {port}.")


@contextmanager
def disk(folder):
    yield str(folder)


@contextmanager
def nfs(folder):
    """A disk that cannot exchange two folders."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("spherere.storage.parts._exchanged", lambda *_: False)
        yield str(folder)
