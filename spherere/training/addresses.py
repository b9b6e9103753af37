"""Finds the address at which a rank's fellows can reach it.

A host's name is no guide: Debian resolves it to loopback. Nor is the address at which Spark's driver
sees an executor, which is loopback on the driver's own host and the router's behind NAT. But the
route toward such an address leaves by the right interface.
"""

import socket
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import NamedTuple

import psutil

from spherere.errors import SphereREError


class Interface(NamedTuple):
    name: str
    address: str  # its first, which is the one that Gloo listens on


def interface_toward(hosts: Sequence[str]) -> Interface:
    """That of the route to the first host beyond loopback; if there is none, loopback."""
    sources = (source for host in hosts for source in _sources(host) if not source.is_loopback)
    source = next(sources, ip_address("127.0.0.1"))
    for name, entries in psutil.net_if_addrs().items():
        addresses = [entry.address for entry in entries if entry.family in (socket.AF_INET, socket.AF_INET6)]
        if source in map(_parsed, addresses):
            return Interface(name, addresses[0])
    raise SphereREError(f"No network interface of {socket.gethostname()} has the address {source}.")


def listen_on(address: str) -> socket.socket:
    family, _, _, _, place = socket.getaddrinfo(address, 0, type=socket.SOCK_STREAM)[0]
    return socket.create_server(place, family=family, backlog=socket.SOMAXCONN)


def _sources(host: str) -> list[IPv4Address | IPv6Address]:
    """This machine's addresses on its routes to a host. Connecting a datagram socket sends nothing."""
    try:
        places = socket.getaddrinfo(host.strip("[]"), 9, type=socket.SOCK_DGRAM)
    except socket.gaierror:
        return []
    sources = []
    for family, kind, _, _, place in places:
        with suppress(OSError), socket.socket(family, kind) as route:
            route.connect(place)
            sources.append(_parsed(route.getsockname()[0]))
    return sources


def _parsed(address: str) -> IPv4Address | IPv6Address:
    return ip_address(address.partition("%")[0])
