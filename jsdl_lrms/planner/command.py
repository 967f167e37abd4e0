"""The program, its streams and its environment."""

import posixpath
import re
import unicodedata
from typing import NamedTuple

from ..frozen import replace
from ..model.cluster import Capabilities, Identity
from ..model.findings import Invalid
from ..model.job import Application, InFileSystem, Job, Text
from ..model.log_names import symbols, with_job_name
from ..model.plan import Command
from ..model.report import Fate
from ..model.script import ARRAY_INDEX
from ..model.site import Site, SiteApplication
from ..model.variables import OF_THE_SCRIPT, OF_THE_SHELL
from .file_systems import decide_mounts
from .notes import Notes

_SHELL_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_LOOKS_LIKE_A_VARIABLE = re.compile(r"\$\{?[A-Za-z_]\w*\}?|^~(?=/|$)")
_SHELL, _RUNS_CODE = re.compile(r"(.*/)?(ba|da|k|z|t?c)?sh"), re.compile(r"-[a-z]*c[a-z]*")
# Names for where a stream goes anyway. To the job script, they would be the scheduler's log.
_USUAL_PLACE = {"Output": ("/dev/stdout", "/dev/fd/1"), "Error": ("/dev/stderr", "/dev/fd/2")}
_MODULE = re.compile(r"[\w/][\w./+@:=,-]*")


def decide_command(
    job: Job, site: Site, can: Capabilities, identity: Identity | None, notes: Notes
) -> Command:
    application, resources = job.application, job.resources
    installed = _installed(application, site, notes)
    texts = _texts(application)
    _note_texts(application, notes)
    if not application.script:
        code = _place_of_shell_code(application)
        _warn_of_variables([each for each in texts if each[:2] != ("Argument", code)], notes)
    elif ARRAY_INDEX in application.environment:
        detail = f"an array of the indices {application.script.array}"
        notes.add("Environment", Fate.SCHEDULER, detail, ARRAY_INDEX)
    _check_variable_names(application, can, notes)
    _check_identity(application, identity, notes)
    notes.add("Wrapper", Fate.SCRIPT, "stands before the executable in each process")
    notes.add("Module", Fate.SCRIPT, "loaded in order, before the Environment is set")
    for place, module in enumerate(resources.modules):
        if not _MODULE.fullmatch(module):
            notes.refuse(
                "Module", f"{module!r} is not the name of a module", "name one, such as gcc/12", str(place)
            )
    limit = application.limits.thread_count
    executable = application.executable or installed.executable
    name = job_name(job, executable)
    output = _log("Output", application.output, application.output_pattern, name, notes)
    error = _log("Error", application.error, application.error_pattern, name, notes)
    notes.add("InheritedVariable", Fate.SCRIPT, "passed on from the shell that submits the job")
    return Command(
        executable=executable,
        script=application.script,
        patterns=(*(["stdout"] if output.is_pattern else ()), *(["stderr"] if error.is_pattern else ())),
        appends=application.append_output,
        inherited=tuple(resources.inherited_variables),
        arguments=(*installed.arguments, *application.arguments),
        wrapper=tuple(resources.wrapper),
        input=application.input,
        output=output.path,
        error=error.path,
        directory=application.working_directory,
        environment={**installed.environment, **application.environment}
        | ({"OMP_THREAD_LIMIT": str(limit)} if limit else {}),
        modules=(*site.modules, *installed.modules, *resources.modules),
        mounts=decide_mounts(job, [*texts, *_staging_bases(job)], site, notes),
    )


def job_name(job: Job, executable: Text) -> str:
    path = executable.path if isinstance(executable, InFileSystem) else executable
    return unicodedata.normalize("NFC", job.name or posixpath.basename(path) or "job")


class _Log(NamedTuple):
    path: Text | None
    is_pattern: bool = False


def _log(element: str, path: Text | None, is_pattern: bool, name: str, notes: Notes) -> _Log:
    """Fills in what is known of a pattern. One with nothing left to fill in is a plain path."""
    if path in _USUAL_PLACE[element]:
        return _Log(None)
    if path is None or not is_pattern:
        return _Log(path)
    try:
        text = with_job_name(path.path if isinstance(path, InFileSystem) else path, name)
    except Invalid as invalid:
        notes.refuse(element, invalid.cause, invalid.mend)
        return _Log(path)
    is_pattern = bool(symbols(text))
    text = text if is_pattern else text.replace("%%", "%")
    return _Log(replace(path, path=text) if isinstance(path, InFileSystem) else text, is_pattern)


def _installed(application: Application, site: Site, notes: Notes) -> SiteApplication:
    name, version = application.name, application.version
    nothing = SiteApplication(executable="")
    if script := application.script:
        notes.add("Script", Fate.SCRIPT, f"runs once, under {' '.join(script.interpreter)}")
    if application.executable or script:
        for element in ("ApplicationName", "ApplicationVersion"):
            notes.add(
                element, Fate.INFORMATIONAL, f"the {'Script' if script else 'Executable'} says what runs"
            )
        return SiteApplication(executable=script.interpreter[0]) if script else nothing
    if not name:
        notes.refuse("Executable", "is missing, so there is nothing to run", "add one to the application")
        return nothing
    key = f"{name}/{version}" if version else name
    if key not in site.applications:
        known = (
            f"it has {', '.join(site.applications)}" if site.applications else "or add it to the site profile"
        )
        notes.refuse(
            "ApplicationName",
            f"there is no Executable, and the site has no {key}",
            f"add an Executable; {known}",
        )
        return nothing
    for element in ("ApplicationName", "ApplicationVersion"):
        notes.add(element, Fate.SITE, f"the site runs {site.applications[key].executable}")
    return site.applications[key]


def _texts(application: Application) -> list[tuple[str, str | None, Text | None]]:
    return [
        ("Executable", None, application.executable),
        ("Input", None, application.input),
        ("Output", None, application.output),
        ("Error", None, application.error),
        ("WorkingDirectory", None, application.working_directory),
        *(("Argument", str(place), text) for place, text in enumerate(application.arguments)),
        *(("Environment", name, text) for name, text in application.environment.items()),
    ]


def _staging_bases(job: Job) -> list[tuple[str, str | None, Text | None]]:
    return [
        ("FilesystemName", str(place), InFileSystem(staging.file_system))
        for place, staging in enumerate(job.data_staging)
        if staging.file_system
    ]


def _note_texts(application: Application, notes: Notes) -> None:
    for element, detail in {
        "Executable": "a bare name is looked for in the working directory, then on PATH",
        "Argument": "one argument, exactly as written",
        "Input": "standard input",
        "Output": "standard output",
        "Error": "standard error",
        "WorkingDirectory": "must exist when the job starts",
        "Environment": "set exactly as written",
    }.items():
        notes.add(element, Fate.SCRIPT, detail)
    streams = {"Input": application.input, "Output": application.output, "Error": application.error}
    for element, path in streams.items():
        if isinstance(path, str) and path.startswith(("/dev/tcp/", "/dev/udp/")):
            notes.refuse(element, "the shell would take this path for a network address", "name a file")
    for element, path in (("Output", application.output), ("Error", application.error)):
        for other, read in (("Input", application.input), ("Executable", application.executable)):
            if (
                path
                and read
                and _normal(path) == _normal(read) != "/dev/null"
                and (other == "Input" or "/" in str(read))
            ):
                notes.refuse(
                    element, f"is the same file as the {other}, which would be emptied", "name another"
                )


def _normal(path: Text) -> Text:
    return posixpath.normpath(path) if isinstance(path, str) else path


def _place_of_shell_code(application: Application) -> str | None:
    """Which argument is the CODE of `bash -c CODE`, whose variables that shell does expand."""
    if not _SHELL.fullmatch(str(application.executable)):
        return None
    places = (place for place, text in enumerate(application.arguments) if _RUNS_CODE.fullmatch(str(text)))
    return next((str(place + 1) for place in places), None)


def _warn_of_variables(texts: list[tuple[str, str | None, Text | None]], notes: Notes) -> None:
    for element, of, text in texts:
        if isinstance(text, str) and (found := _LOOKS_LIKE_A_VARIABLE.search(text)):
            notes.remark(element, f"{found[0]} is passed on as text, and is not expanded", of=of)


def _check_variable_names(application: Application, can: Capabilities, notes: Notes) -> None:
    for name in application.environment:
        if not _SHELL_NAME.fullmatch(name):
            cause, mend = f"a shell cannot set {name}", "use only letters, digits and _"
        elif OF_THE_SHELL.fullmatch(name):
            cause, mend = (
                f"{name} belongs to the shell, which cannot set it as plain text",
                "use another name",
            )
        elif OF_THE_SCRIPT.fullmatch(name):
            cause, mend = f"{name} is set by the job script", "use another name"
        elif name.startswith(can.reserved_prefixes):
            cause, mend = (
                f"the scheduler would read {name} as an option",
                "use LauncherOption or SchedulerOption",
            )
        else:
            continue
        notes.refuse("Environment", cause, mend, name)


def _check_identity(application: Application, identity: Identity | None, notes: Notes) -> None:
    for element, stated, real in (
        ("UserName", application.user_name, identity and identity.user),
        ("GroupName", application.group_name, identity and identity.group),
    ):
        if stated and not real:
            notes.unchecked(element, "the cluster could not be asked who you are there")
        elif stated and stated != real:
            notes.refuse(
                element, f"the job would run as {real}, not {stated}", "a document cannot choose: remove it"
            )
        else:
            notes.add(element, Fate.SITE, "is who submits the job")
