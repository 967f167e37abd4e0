"""Whether the settings for calling Slurm natively fit together."""

import re
from collections.abc import Iterator

from ..model.site import Site
from ..transports.slurmrestd import VERSIONS
from .building import Problem, hint
from .rules import Invalid

_OF_REST = ("rest_url", "rest_ca_file", "rest_version", "rest_user", "remote_home")
_LOOPBACK = re.compile(r"http://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(/.*)?")


def interface_faults(site: Site) -> Iterator[Problem]:
    for name in _OF_REST if site.interface in ("commands", "pyslurm") else ():
        if getattr(site, name):
            yield (name,), Invalid("it is used only with slurmrestd", 'set interface = "rest"')
    if site.interface not in ("rest", "pyslurm"):
        return
    if (site.backend or "slurm").lower() != "slurm":
        yield ("interface",), Invalid(f"{site.interface} is only for Slurm", "remove it")
    if site.ssh:
        yield ("interface",), Invalid(f"{site.interface} is called from this machine", "remove it, or ssh")
    if site.interface == "rest":
        yield from _rest_faults(site)


def _rest_faults(site: Site) -> Iterator[Problem]:
    url = site.rest_url or ""
    if not url:
        yield ("interface",), Invalid("slurmrestd's address is not given", "set rest_url")
    if url.startswith("http:") and not _LOOPBACK.fullmatch(url):
        cause = "the token would cross the network in the clear"
        yield ("rest_url",), Invalid(cause, "use https, a Unix socket, or a tunnel to localhost")
    if url and site.rest_ca_file and not url.startswith("https:"):
        yield ("rest_ca_file",), Invalid("it is used only with https", "remove it")
    if site.rest_version and site.rest_version not in VERSIONS:
        yield ("rest_version",), Invalid(f"{site.rest_version} is not supported", hint("", VERSIONS))
