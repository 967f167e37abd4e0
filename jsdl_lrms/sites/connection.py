"""From a site's settings to its back end."""

import os
from collections.abc import Iterable
from dataclasses import replace

from .. import plugins
from ..backends.base import Backend
from ..client.storage.intent import access_of
from ..model.errors import JsdlError, Refused, Unreachable, refusal
from ..model.site import Site
from ..transports import tokens
from ..transports.base import Transport
from ..transports.local import LocalTransport
from ..transports.ssh import SshTransport


def settled(site: Site, backend: str | None) -> Site:
    """The site with its back end named, and with the connection that this process's variables point at."""
    name = (backend or site.backend or ("slurm" if site.interface != "commands" else _detected(site))).lower()
    if name != "slurm" and site.interface != "commands":
        raise refusal(f"the site's interface, {site.interface}, is Slurm's, and cannot be used with {name}")
    if site.interface == "rest":
        site = _settled_for_rest(site)
    variables = () if site.ssh or site.remote_home else _backend_class(name).connection_variables
    connection = {variable: os.environ[variable] for variable in variables if variable in os.environ}
    return replace(site, backend=name, environment=connection | dict(site.environment))


def open_backend(site: Site, transport: Transport | None = None) -> Backend:
    kind = _backend_class(site.backend or "") if site.interface == "commands" else _native_class(site)
    transport = transport or open_transport(site)
    try:
        return kind(site, transport)
    except JsdlError:
        raise
    except Exception as error:
        raise refusal(f"the plugin {site.backend} cannot be started: {error!r}") from error


def open_transport(site: Site, opened: Iterable[Backend] = ()) -> Transport:
    """One to slurmrestd shares the connection of any among `opened` that differs only in its user."""
    if site.interface == "rest":
        from ..transports.rest import RestTransport, open_rest
        from ..transports.slurmrestd import Slurmrestd

        alike = (
            it.transport
            for it in opened
            if access_of(replace(it.site, rest_user=site.rest_user)) == access_of(site)
        )
        daemons = (each.daemon for each in alike if isinstance(each, RestTransport))
        return open_rest(site, next(daemons, None) or Slurmrestd(site), tokens.from_environment)
    if site.interface == "pyslurm":
        from ..transports.pyslurm import PyslurmTransport

        return PyslurmTransport()
    if site.ssh is None:
        return LocalTransport()
    return SshTransport(site.ssh, site.ssh_options, site.command_timeout)


def _settled_for_rest(site: Site) -> Site:
    folders = site.job_folders or ("~/.local/state/jsdl-lrms/jobs" if site.remote_home else None)
    user = site.rest_user or tokens.user_of(tokens.from_environment())
    return replace(site, job_folders=folders, rest_user=user)


def _native_class(site: Site) -> type[Backend]:
    from ..backends.slurm.native import library, remote, rest

    if site.interface == "pyslurm":
        return library.LibrarySlurm
    return remote.RemoteSlurm if site.remote_home else rest.RestSlurm


def _backend_class(name: str) -> type[Backend]:
    known = plugins.backends()
    if name not in known:
        raise refusal(f"there is no back end {name!r}", f"use one of {', '.join(sorted(known))}")
    return known[name]


def _detected(site: Site) -> str:
    known, transport = plugins.backends(), open_transport(site)
    names = ", ".join(sorted(known))
    mend = f"name one with --backend ({names}) or --site; explain and --dry-run then need none installed"
    try:
        variables = {**transport.environment(), **site.environment}
    except Unreachable as error:
        raise Unreachable(f"{error}; so its scheduler cannot be detected: {mend}") from None
    # Slurm comes first, since it may bring a qsub of its own.
    for name in sorted(known, key=lambda name: name != "slurm"):
        try:
            program = known[name].detected_by
        except Refused:
            continue
        search = ("/bin/sh", "-c", 'command -v -- "$0"', program or "")
        if program and transport.run(search, variables, site.command_timeout).code == 0:
            return name
    raise refusal(f"no scheduler was found on PATH{f' on {site.ssh}' if site.ssh else ''}", mend)
