"""From a site's settings to its back end."""

import os
import shutil
from dataclasses import replace

from .. import plugins
from ..backends.base import Backend
from ..model.errors import Refused, refusal
from ..model.site import Site
from ..transports.base import Transport
from ..transports.local import LocalTransport


def settled(site: Site, backend: str | None) -> Site:
    """The site with its back end named, and with the connection that this process's variables point at."""
    name = (backend or site.backend or _detected(site)).lower()
    variables = () if site.ssh else _backend_class(name).connection_variables
    connection = {variable: os.environ[variable] for variable in variables if variable in os.environ}
    return replace(site, backend=name, environment=connection | dict(site.environment))


def open_backend(site: Site, transport: Transport | None = None) -> Backend:
    return _backend_class(site.backend or "")(site, transport or open_transport(site))


def open_transport(site: Site) -> Transport:
    return LocalTransport()


def _backend_class(name: str) -> type[Backend]:
    known = plugins.backends()
    if name not in known:
        raise refusal(f"there is no back end {name!r}", f"use one of {', '.join(sorted(known))}")
    return known[name]


def _detected(site: Site) -> str:
    known, found = plugins.backends(), []
    # Slurm comes first, since it may bring a qsub of its own.
    for name in () if site.ssh else sorted(known, key=lambda name: name != "slurm"):
        try:
            program = known[name].detected_by
        except Refused:
            continue
        found += [name] if program and shutil.which(program, path=site.environment.get("PATH")) else []
    if not found:
        raise refusal("no scheduler was found on PATH", f"choose with --backend: {', '.join(sorted(known))}")
    return found[0]
