"""From a site's settings to its back end."""

from collections.abc import Iterable

from .. import plugins
from ..backends.base import Backend
from ..frozen import replace
from ..model.errors import JsdlError, Unreachable, refusal
from ..model.site import Site
from ..transports.base import Transport


def settled(site: Site, backend: str | None) -> Site:
    """Return the site with its back end named, and the connection that our variables point at."""
    name = (backend or site.backend or _owner_of_interface(site) or _detected(site)).lower()
    kind = _backend_class(name)
    if site.interface not in kind.interfaces:
        raise refusal(f"the site's interface, {site.interface}, cannot be used with {name}")
    return kind.for_site(site).settle(replace(site, backend=name))


def open_backend(site: Site, transport: Transport | None = None) -> Backend:
    """Return the back end of a settled site, on `transport` or else on a connection of its own."""
    kind = _backend_class(site.backend or "").for_site(site)
    transport = transport or open_transport(site)
    try:
        return kind(site, transport)
    except JsdlError:
        raise
    except Exception as error:
        raise refusal(f"the plugin {site.backend} cannot be started: {error!r}") from error


def open_transport(site: Site, opened: Iterable[Backend] = ()) -> Transport:
    """Return a transport to a settled site. It may share the connection of a back end among `opened`."""
    return _backend_class(site.backend or "").for_site(site).connect(site, opened)


def _backend_class(name: str) -> type[Backend]:
    known = plugins.backends()
    if name not in known:
        raise refusal(f"there is no back end {name!r}", f"use one of {', '.join(sorted(known))}")
    return known[name]


def _owner_of_interface(site: Site) -> str | None:
    if site.interface in Backend.interfaces:
        return None
    return next(
        (name for name, kind in plugins.backends().loadable() if site.interface in kind.interfaces), None
    )


def _detected(site: Site) -> str:
    known, transport = plugins.backends(), Backend.connect(site, ())

    def mend() -> str:
        names = ", ".join(sorted(known))
        return f"name one with --backend ({names}) or --site; explain and --dry-run then need none installed"

    try:
        variables = {**transport.environment(), **site.environment}
    except Unreachable as error:
        raise Unreachable(f"{error}; so its scheduler cannot be detected: {mend()}") from None
    fallback = None
    for name, kind in known.loadable():
        search = ("/bin/sh", "-c", 'command -v -- "$0"', kind.detected_by or "")
        if kind.detected_by and transport.run(search, variables, site.command_timeout).code == 0:
            if not kind.shares_program:
                return name
            fallback = fallback or name
    if fallback is None:
        raise refusal(f"no scheduler was found on PATH{f' on {site.ssh}' if site.ssh else ''}", mend())
    return fallback
