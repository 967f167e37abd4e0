"""Holds a site's settings against what is installed. A value that was found faulty is None here."""

import os
from collections.abc import Iterator

from .. import plugins
from ..backends.base import Backend
from ..model.site import Site
from .building import Problem, hint
from .rules import Invalid

_OF_REST = ("rest_url", "rest_ca_file", "rest_version", "rest_user", "remote_home")


def cross_check(site: Site) -> Iterator[Problem]:
    if site.backend and site.backend.lower() not in (backends := plugins.backends()):
        yield ("backend",), Invalid(f"there is no back end {site.backend!r}", hint(site.backend, backends))
    if site.templates and not os.path.isdir(site.templates):  # noqa: PTH112 (Path.is_dir can raise)
        yield ("templates",), Invalid(f"{site.templates} is not a folder", "give its path from the profile")
    if site.transfer_queue and site.network:
        yield (
            ("transfer_queue",),
            Invalid("it is used only where nodes have no network", "set network = false"),
        )
    yield from _interface_faults(site)
    yield from _backend_faults(site)
    yield from _missing_launchers(site)
    yield from _incomplete_commands(site)
    yield from _variables_read_as_options(site)


def _interface_faults(site: Site) -> Iterator[Problem]:
    for name in _OF_REST if site.interface not in ("rest", None) else ():
        if getattr(site, name):
            yield (name,), Invalid("it is used only with a REST interface", 'set interface = "rest"')
    if site.interface in (*Backend.interfaces, None) or _own_backend(site):
        return
    if known := sorted({name for backend in _possible_backends(site) for name in backend.interfaces}):
        cause = f"{site.backend} has no interface" if site.backend else "there is no interface"
        yield ("interface",), Invalid(f"{cause} {site.interface!r}", hint(site.interface, known))


def _backend_faults(site: Site) -> Iterator[Problem]:
    """Where the profile names no back end, planning finds those in its directives."""
    backend = _own_backend(site)
    known = backend.settings if backend else ()
    for name in (name for name in site.backend_settings or () if name not in known):
        mend = hint(name, known) if known else "remove it, or name the back end that has it"
        yield ("backend_settings", name), Invalid("the back end has no such setting", mend)
    for fault in backend.setting_faults(site) if backend else ():
        yield tuple(fault.setting.split(".", 1)), Invalid(fault.cause, fault.mend)


def _missing_launchers(site: Site) -> Iterator[Problem]:
    launchers = site.launchers or {}
    for name, each in launchers.items():
        is_alias = isinstance(each, str)
        # An alias cannot name another alias.
        own = [other.lower() for other, it in launchers.items() if not (is_alias and isinstance(it, str))]
        known = sorted({*own, *plugins.launchers()})
        for other in [each] if isinstance(each, str) else (each and each.choose_from) or ():
            if other and other.lower() not in known:
                yield ("launchers", name), Invalid(f"there is no launcher {other!r}", hint(other, known))


def _incomplete_commands(site: Site) -> Iterator[Problem]:
    for name, scheme in (site.schemes or {}).items():
        for setting, words in vars(scheme).items() if scheme else ():
            for placeholder in ("{uri}", "{file}") if words and all(words) else ():
                if not any(placeholder in word for word in words[1:]):
                    invalid = Invalid(f"the command has no {placeholder}", "put it among the arguments")
                    yield ("schemes", name, setting), invalid


def _variables_read_as_options(site: Site) -> Iterator[Problem]:
    """These would change the job behind the plan's back."""
    invalid = Invalid("the scheduler would read this variable as an option", "use `directives`")
    applications = {
        name: each for name, each in (site.applications or {}).items() if each and each.environment
    }
    if not (site.environment or applications):
        return
    backends = list(_possible_backends(site))
    foreign = tuple(prefix for backend in backends for prefix in backend.foreign_prefixes)
    reserved = tuple(prefix for backend in backends for prefix in backend.capabilities.reserved_prefixes)
    connection = {variable for backend in backends for variable in backend.connection_variables}
    for variable in site.environment or ():
        if variable.startswith(foreign) and variable not in connection:
            yield ("environment", variable), invalid
    for name, application in applications.items():
        for variable in application.environment:
            if variable.startswith(reserved):
                yield ("applications", name, "environment", variable), invalid


def _own_backend(site: Site) -> type[Backend] | None:
    """Return the back end that the profile names, or that alone has its interface."""
    if not site.backend and site.interface in Backend.interfaces:
        return None
    return next((each for each in _possible_backends(site) if site.interface in each.interfaces), None)


def _possible_backends(site: Site) -> Iterator[type[Backend]]:
    """Yield the site's own or, if it names none, all that can be loaded."""
    return (backend for _, backend in plugins.backends().loadable(site.backend and site.backend.lower()))
