"""What a job takes from its caller's environment: variables, and defaults for the scheduler's options."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import translate
from typing import Any

from ..backends.base import Backend, CallerDefault
from ..frozen import replace
from ..model.errors import Unreachable
from ..model.job import Job
from ..model.overrides import Overrides
from ..model.plan import Note
from ..model.report import Entry, Fate
from ..model.site import Site


def _any_of(patterns: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))


_log = logging.getLogger(__name__)
_ALWAYS = ("PATH", "HOME", "USER", "LANG")
# Without these, the programs that PATH leads to do not run as they do in the caller's shell.
_SEARCH_PATHS = """
    LD_LIBRARY_PATH LD_RUN_PATH LIBRARY_PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH PKG_CONFIG_PATH
    CMAKE_PREFIX_PATH PYTHONPATH PYTHONHOME PERL5LIB R_LIBS R_LIBS_* CLASSPATH JAVA_HOME JULIA_*_PATH
"""
_OF_MODULES = """
    LOADEDMODULES _LMFILES_* MODULEPATH* MODULESHOME MODULES_* __MODULES_* *_modshare LMOD_* __LMOD_*
    _ModuleTable* BASH_FUNC_module[%(]* BASH_FUNC_ml[%(]* BASH_FUNC__module_raw[%(]* SPACK_LOADED_HASHES
"""
_OF_ENVIRONMENTS = "CONDA_PREFIX* CONDA_DEFAULT_ENV CONDA_SHLVL CONDA_*EXE _CE_CONDA _CE_M VIRTUAL_ENV"
_WITH_PATH = _any_of(f"{_SEARCH_PATHS} {_OF_MODULES} {_OF_ENVIRONMENTS}".split())
_PREFIXES = ("CONDA_PREFIX", "VIRTUAL_ENV")
# How a module file names a variable that it sets, in Lua and in Tcl.
_SETS_VARIABLE = re.compile(
    rb"""\b(?:setenv|pushenv|(?:prepend|append)[-_]path)[\s({"']+(?:-\S+\s+(?:\S\s+)?)*([A-Za-z_]\w*)"""
)


def job_environment(backend: Backend, *, inherit_all: bool, patterns: Sequence[str] = ()) -> dict[str, str]:
    """Return the variables that a job starts with. `patterns` name more of the caller's."""
    site, variables = backend.site, backend.environment()
    if inherit_all:
        return variables
    kept = {*_ALWAYS, *backend.connection_variables, *site.environment}
    if site.inherit or patterns:
        kept.update(filter(_any_of([*site.inherit, *patterns]).match, variables))
    # A profile that sets PATH has parted it from all that the caller's shell has loaded.
    if "PATH" not in site.environment:
        kept.update(_loaded(backend, variables))
    return {name: value for name, value in variables.items() if name in kept}


def _loaded(backend: Backend, variables: Mapping[str, str]) -> Iterator[str]:
    """Yield the names of the variables that modules, conda and virtual environments have set."""
    yield from filter(_WITH_PATH.match, variables)
    # A package's own script for activation points its variables into the environment's folder.
    if folders := tuple(f"{variables[name]}/" for name in _PREFIXES if variables.get(name)):
        inside = (name for name, value in variables.items() if f"{value}/".startswith(folders))
        yield from (name for name in inside if name not in ("_", "PWD", "OLDPWD"))
    files = [path for path in variables.get("_LMFILES_", "").split(":") if path]
    try:
        texts = backend.transport.read(files)
    except Unreachable as error:
        _log.warning("%s; the job may lack variables that your modules have set", error)
        return
    for text in texts:
        yield from map(bytes.decode, _SETS_VARIABLE.findall(text or b""))


def with_caller_defaults(
    site: Site, defaults: Sequence[CallerDefault], job: Job, overrides: Overrides
) -> tuple[Site, list[Entry], list[Note]]:
    """Put the caller's defaults above the profile's. Return the site, the report's rows and its warnings."""
    resources = job.resources
    stated = {
        "queue": overrides.queue or resources.queue,
        "account": overrides.account or job.projects,
        "qos": resources.qos,
        "reservation": resources.reservation,
    }
    used = [each for each in defaults if each.setting and not stated[each.setting]]
    values: dict[str, Any] = {str(each.setting): each.value for each in used}
    entries = [
        Entry(
            element=each.variable,
            line=None,
            value=each.value,
            fate=Fate.SCHEDULER,
            detail=f"the {each.setting}, from your environment",
        )
        for each in used
    ]
    warnings = [
        Note(None, None, f"{each.variable} is set, and does not apply", "say it in the document", warn=True)
        for each in defaults
        if not each.setting
    ]
    return replace(site, defaults=replace(site.defaults, **values)) if used else site, entries, warnings
