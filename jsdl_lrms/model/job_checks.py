"""Checks a job that was not read from a JSDL document, by the rules that the reader applies."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, TypeVar, cast

from ..frozen import replace
from . import values, vocabulary
from .command_line import check_command_line
from .findings import Findings, Invalid, Place
from .flow_order import flow_name
from .job import Application, FileSystem, InFileSystem, Job, Level, Limits, Parallel, Resources, Spmd, Text
from .ranges import Interval, Range
from .rules import check_event, event_rules, has_too_many
from .script import check_script
from .source import Element, Source
from .staging import DataStaging, redacted
from .temporal import Event, ExecutionIncrementStep, ExecutionTimes
from .units import WITH_UNITS
from .values import ABSENT_IF_EMPTY, RULES, as_text

T = TypeVar("T")
_STREAMS = {"Input": "input", "Output": "output", "Error": "error", "WorkingDirectory": "working_directory"}
_OWNERS = {"UserName": "user_name", "GroupName": "group_name"}
_PROGRAM = {"ApplicationName": "name", "ApplicationVersion": "version"}
_MACHINE = {
    "OperatingSystemName": "operating_system",
    "OperatingSystemVersion": "operating_system_version",
    "CPUArchitectureName": "cpu_architecture",
}
_RESOURCES = {
    "ExclusiveExecution": "exclusive_execution",
    **_MACHINE,
    **vocabulary.RESOURCE_RANGES,
    **{element: name for element, name in vocabulary.EXTENSION_VALUES.items() if element != "Wrapper"},
    **vocabulary.TIMES,
}
_STAGING = {
    "FilesystemName": "file_system",
    "DeleteOnTermination": "delete_on_termination",
}


def checked_job(job: Job, written: Source | None = None, names: Collection[str] = ()) -> Job:
    """The job with its values in their proper types, and its findings. `names` are its flow's jobs."""
    check = Checker(written)
    name = check.value("JobName", job.name)
    own = flow_name(name or "")
    job = replace(
        job,
        name=name,
        description=check.value("Description", job.description),
        annotations=check.values("JobAnnotation", job.annotations),
        projects=check.values("JobProject", job.projects),
        application=_application(check, job.application),
        resources=_resources(check, job.resources),
        data_staging=_stagings(check, job.data_staging),
        events=_events(check, job.events, own, names or [own]),
    )
    return check.finish(job)


class Checker:
    """Checks values one by one, and notes each for the report.

    `written` is what a file said: an element of the same name and `of` gives a value its line and its name.
    """

    def __init__(self, written: Source | None = None) -> None:
        self._written = written = written or Source()
        self._places = {(each.name, each.of): each for each in written.elements if not each.unused}
        self.findings = Findings(written.file, written.folder, sections=dict(written.sections))
        self.findings.warnings += written.warnings
        self.findings.faults += written.faults

    def place(self, element: str, of: str | None = None) -> Place:
        if found := self._as_written(element, of):
            return Place(self.findings, element, found.line, found.written)
        return Place(self.findings, element)

    def value(
        self,
        element: str,
        value: object,
        of: str | None = None,
        rule: Callable[[Any], Any] | None = None,
        show: Callable[[Any], str] = as_text,
    ) -> Any:
        """The value in its proper type; None where it is absent or refused."""
        return None if value is None else self.required(element, value, of, rule, show)

    def values(
        self,
        element: str,
        given: Iterable[object],
        rule: Callable[[Any], Any] | None = None,
        prefix: str = "",
    ) -> list[Any]:
        """The report knows them by their places in the result."""
        kept: list[Any] = []
        for value in given:
            if (value := self.required(element, value, f"{prefix}{len(kept)}", rule)) is not None:
                kept.append(value)
        return kept

    def fields(self, model: object, fields: Mapping[str, str], of: str | None = None) -> dict[str, Any]:
        """Those of its fields, named by element, that are set."""
        given = ((element, name, getattr(model, name)) for element, name in fields.items())
        return {
            name: self.required(element, value, of) for element, name, value in given if value is not None
        }

    def finish(self, model: T) -> T:
        """Gives the model its findings. What a file said stands as it was written, unless it is refused."""
        own = self.findings.elements
        refused = {self._as_written(each.name, each.of) for each in own if each.refused}
        own[:] = [
            *(each for each in self._written.elements if each not in refused),
            *(each for each in own if each.refused or not self._as_written(each.name, each.of)),
        ]
        object.__setattr__(model, "_source", self.findings.finish())
        return model

    def _as_written(self, element: str, of: str | None) -> Element | None:
        return self._places.get((element, of)) or self._places.get((element, None))

    def required(
        self,
        element: str,
        value: object,
        of: str | None = None,
        rule: Callable[[Any], Any] | None = None,
        show: Callable[[Any], str] = as_text,
    ) -> Any:
        """As `value`, but None is refused."""
        place = self.place(element, of)
        if element in ABSENT_IF_EMPTY and isinstance(value, str) and not value.strip():
            place.record_as_absent()
            return None
        try:
            result = rule(value) if rule else _by_its_rule(place, value)
        except Invalid as invalid:
            place.refuse(invalid.cause, invalid.mend, of)
            return None
        place.record(" ".join(show(result.path if isinstance(result, InFileSystem) else result).split()), of)
        return result


def of_type(value: object, kind: type[T], field: str) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{field} takes {kind.__name__}(...), not {type(value).__name__}")
    return value


def _by_its_rule(place: Place, value: object) -> object:
    if isinstance(value, str) and place.name in WITH_UNITS:
        try:
            value = WITH_UNITS[place.name](value)
        except ValueError as error:
            raise Invalid(str(error)) from None
    if place.name in vocabulary.RANGES:
        return _range(value)
    if isinstance(value, InFileSystem):
        if place.name not in ("Executable", "Argument", "Environment", *_STREAMS):
            raise Invalid("cannot be in a file system", "give it as text")
        inside = "" if value.path is None else as_text(value.path)
        return values.in_file_system(place.name, as_text(value.file_system), inside)
    result = RULES[place.name](text := as_text(value))
    place.check_spelling(text.strip(), result)
    return result


def _range(amount: Any) -> Range:
    def number(bound: object) -> float:
        return values.number(as_text(bound))

    given = amount if isinstance(amount, Range) else Range.exact(number(amount))
    parts = (
        Interval(number(each.low), number(each.high), bool(each.low_exclusive), bool(each.high_exclusive))
        for each in given.intervals
    )
    return values.check_range(Range(tuple(parts)))


def _application(check: Checker, given: Application) -> Application:
    of_type(given, Application, "application")
    application = replace(
        given,
        **check.fields(given, _PROGRAM),
        executable=check.value("Executable", given.executable),
        arguments=check.values("Argument", given.arguments),
        **check.fields(given, _STREAMS),
        environment=dict(_variables(check, given.environment)),
        limits=Limits(**check.fields(of_type(given.limits, Limits, "limits"), vocabulary.LIMITS)),
        **check.fields(given, _OWNERS),
        spmd=None if given.spmd is None else _spmd(check, given.spmd),
        parallel=None if given.parallel is None else _parallel(check, given.parallel),
        script=check.value("Script", given.script, rule=check_script, show=lambda each: each.interpreter[0]),
    )
    words = [(check.place("Executable"), _plain(application.executable or ""))]
    words += [
        (check.place("Argument", str(at)), _plain(text)) for at, text in enumerate(application.arguments)
    ]
    for name, text in application.environment.items():
        words.append((check.place("Environment", name), f"{name}={_plain(text)}"))
    section = check.place("SPMDApplication" if given.spmd else "POSIXApplication")
    check_command_line(words, section, application.limits.stack_size)
    return application


def _plain(text: Text) -> str:
    return text.path if isinstance(text, InFileSystem) else text


def _variables(check: Checker, given: Mapping[str, Text]) -> Iterator[tuple[str, Any]]:
    for name, text in given.items():
        place = check.place("Environment", str(name))
        try:
            name, value = values.variable_name(as_text(name)), _by_its_rule(place, text)
        except Invalid as invalid:
            place.refuse(invalid.cause, invalid.mend, str(name))
        else:
            place.record(f"{name}={value.path if isinstance(value, InFileSystem) else value}", name)
            yield name, value


def _spmd(check: Checker, given: Spmd) -> Spmd:
    def count(element: str, value: object) -> Any:
        return check.value(element, value, rule=str if value == "actual" else None)

    of_type(given, Spmd, "spmd")
    processes, threads = count("NumberOfProcesses", given.processes), None
    try:
        values.check_one_actual(processes, given.threads)
        threads = count("ThreadsPerProcess", given.threads)
    except Invalid as invalid:
        check.place("ThreadsPerProcess").refuse(invalid.cause, invalid.mend)
    return replace(
        given,
        processes=processes,
        processes_per_host=check.value("ProcessesPerHost", given.processes_per_host),
        threads=threads,
        variation=check.required("SPMDVariation", given.variation) or "",
    )


def _parallel(check: Checker, given: Parallel) -> Parallel | None:
    of_type(given, Parallel, "parallel")
    kind, count = check.required("ApplType", given.type), check.value("Levels", len(given.levels))
    levels = [_level(check, each, str(number)) for number, each in enumerate(given.levels[: count or 0], 1)]
    return Parallel(type=kind, levels=levels) if kind and count else None


def _level(check: Checker, given: Level, of: str) -> Level:
    def rule(flag: object) -> bool:
        return values.boolean(flag) if isinstance(flag, str) else bool(flag)

    flag = of_type(given, Level, "levels").malleable or False
    malleable = check.value(
        "LevelDescription", flag, of, rule, lambda flag: f"level {of}{', malleable' * flag}"
    )
    topology = None if given.topology == "unrestricted" else given.topology
    return Level(
        parallelism=check.value("Parallelism", given.parallelism, of),
        topology=check.value("Topology", topology, of) or "unrestricted",
        malleable=bool(malleable),
    )


def _resources(check: Checker, given: Resources) -> Resources:
    of_type(given, Resources, "resources")
    if blank := [name for name in _MACHINE.values() if getattr(given, name) == ""]:
        given = replace(given, **dict.fromkeys(blank, cast(Any, None)))
    fields = {
        "candidate_hosts": check.values("HostName", given.candidate_hosts),
        "file_systems": _file_systems(check, given.file_systems),
        **check.fields(given, _RESOURCES),
        "wrapper": check.value("Wrapper", given.wrapper or None, rule=_wrapper, show=shlex.join) or (),
    }
    for element, name in vocabulary.EXTENSION_LISTS.items():
        fields[name] = check.values(element, getattr(given, name))
    for name, kind, elements in (
        ("execution_times", ExecutionTimes, vocabulary.EXECUTION_TIMES),
        ("execution_increment_step", ExecutionIncrementStep, vocabulary.EXECUTION_STEPS),
    ):
        if (times := getattr(given, name)) is not None:
            of_type(times, kind, name)
            parts = {
                part: check.required(element, getattr(times, part)) for element, part in elements.items()
            }
            fields[name] = None if None in parts.values() else kind(**parts)
    return replace(given, **fields)


def _wrapper(words: Iterable[object]) -> object:
    return RULES["Wrapper"](values.check_characters(shlex.join(map(str, words))))


def _file_systems(check: Checker, given: Iterable[FileSystem]) -> list[FileSystem]:
    found: dict[str, FileSystem] = {}
    for each in given:
        place = check.place("FileSystem", str(of_type(each, FileSystem, "file_systems").name))
        try:
            name = values.file_system_name(as_text(each.name), found)
        except Invalid as invalid:
            place.refuse(invalid.cause, invalid.mend)
            continue
        place.record(name, name)
        fields = {"FileSystemType": "type", "MountPoint": "mount_point", "DiskSpace": "disk_space"}
        found[name] = FileSystem(name=name, **check.fields(each, fields, name))
    return list(found.values())


def _stagings(check: Checker, given: Iterable[DataStaging]) -> list[DataStaging]:
    kept: list[DataStaging] = []
    for each in given:
        of, start = str(len(kept)), len(check.findings.elements)
        of_type(each, DataStaging, "data_staging")
        fields = {"file_name": check.required("FileName", each.file_name, of)}
        fields |= {"creation_flag": check.value("CreationFlag", each.creation_flag, of) or "overwrite"}
        fields |= check.fields(each, _STAGING, of) | _credential(check, each, of)
        fields |= {
            "source": _end(check, "Source", each.source, of),
            "target": _end(check, "Target", each.target, of),
            "allow_old": of_type(each.allow_old or False, bool, "allow_old") or None,
        }
        if check.findings.all_accepted_from(start):
            kept.append(replace(each, **fields))
    return kept


def _end(check: Checker, end: str, uri: object, of: str) -> object:
    if uri == "":
        check.place(end, of).record("", of)
        return ""
    return check.value("URI", uri, f"{end} {of}", show=redacted)


def _credential(check: Checker, given: DataStaging, of: str) -> dict[str, Any]:
    def rule(given: DataStaging) -> dict[str, Any]:
        if not (user := "" if given.user_name is None else as_text(given.user_name).strip()):
            raise Invalid("has no Username", "give user_name beside password")
        return {"user_name": user, "password": None if given.password is None else as_text(given.password)}

    if given.user_name is None and given.password is None:
        return {}
    return check.value("Credential", given, of, rule, lambda _: "***") or {}


def _events(check: Checker, given: Collection[Event], own: str, names: Collection[str]) -> list[Event]:
    if not given or has_too_many([check.place("Event")] * len(given)):
        return []

    def texts(element: str, texts: Iterable[str], number: int) -> list[str]:
        return check.values(element, texts, lambda text: rules[element](as_text(text)), f"{number}.")

    rules, events = event_rules(own, names), []
    for number, each in enumerate(given):
        check_event(check.place("Event"), of_type(each, Event, "events").messages, each.handlers)
        parts = zip(rules, (each.messages, each.conditions, each.handlers), strict=True)
        events.append(Event(*(texts(element, part, number) for element, part in parts)))
    return events
