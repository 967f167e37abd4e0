"""Holds a site's settings against what is installed. A value that was found faulty is None here."""

import os
from collections.abc import Iterator
from contextlib import suppress

from .. import plugins
from ..backends.base import Backend
from ..backends.pbs import options as pbs_options
from ..backends.slurm import options as slurm_options
from ..model.errors import Refused
from ..model.site import Site
from .building import Problem, hint
from .interfaces import interface_faults
from .rules import Invalid

_DIRECTIVE_FAULTS = {"pbs": pbs_options.directive_fault, "slurm": slurm_options.directive_fault}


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
    if site.ssh and (site.backend or "").lower() == "local":
        cause = "the local back end runs jobs on this machine, and not over ssh"
        yield ("ssh",), Invalid(cause, "remove ssh from the site profile, or run jsdl on that machine")
    yield from interface_faults(site)
    yield from _refused_directives(site)
    yield from _missing_launchers(site)
    yield from _incomplete_commands(site)
    yield from _variables_read_as_options(site)


def _refused_directives(site: Site) -> Iterator[Problem]:
    """Where the profile names no back end, planning finds these."""
    if fault_of := _DIRECTIVE_FAULTS.get((site.backend or "").lower()):
        for text in site.directives or ():
            if text and (cause := fault_of(site, text)):
                yield ("directives",), Invalid(cause, "mend it, or remove it")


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


def _possible_backends(site: Site) -> Iterator[type[Backend]]:
    """The site's own or, if it names none, all that can be loaded."""
    backends = plugins.backends()
    for name in backends.keys() & {site.backend.lower()} if site.backend else backends:
        with suppress(Refused):
            yield backends[name]
