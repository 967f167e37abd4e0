"""Checks a profile's settings for calling Slurm natively."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from ....model.site import Site
from ...base import SettingFault
from .slurmrestd import VERSIONS

_LOOPBACK = re.compile(r"http://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(/.*)?")


def setting_faults(site: Site) -> Iterator[SettingFault]:
    if site.ssh:
        yield SettingFault("interface", f"{site.interface} is called from this machine", "remove it, or ssh")
    if site.interface == "rest":
        yield from _rest_faults(site)


def _rest_faults(site: Site) -> Iterator[SettingFault]:
    url = site.rest_url or ""
    if not url:
        yield SettingFault("interface", "slurmrestd's address is not given", "set rest_url")
    if url.startswith("http:") and not _LOOPBACK.fullmatch(url):
        cause = "the token would cross the network in the clear"
        yield SettingFault("rest_url", cause, "use https, a Unix socket, or a tunnel to localhost")
    try:
        urlsplit(url).port  # noqa: B018 (it raises for a bad one)
    except ValueError as error:
        yield SettingFault("rest_url", f"this is no address ({error})", "write https://HOST:PORT")
    if url and site.rest_ca_file and not url.startswith("https:"):
        yield SettingFault("rest_ca_file", "it is used only with https", "remove it")
    if site.rest_version and site.rest_version not in VERSIONS:
        mend = f"use one of {', '.join(VERSIONS)}"
        yield SettingFault("rest_version", f"{site.rest_version} is not supported", mend)
