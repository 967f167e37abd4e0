"""Model to XML."""

import base64
import math
import re
import shlex
from collections.abc import Iterable, Mapping

from lxml import etree

from ...model import vocabulary
from ...model.checks import checked
from ...model.flow import Flow
from ...model.job import Amount, Application, FileSystem, InFileSystem, Job, Parallel, Resources, Spmd
from ...model.ranges import Interval, Range
from ...model.script import Script
from ...model.staging import DataStaging
from ...model.sweep import Sweep
from ...model.temporal import Event
from ...model.values import as_text
from ...model.vocabulary import CORE, CREDENTIAL, LRMS, PARALLEL, POSIX, SPMD, TEMPORAL, WS_SECURITY, XSI
from .document import accepted
from .parsing import check_limits
from .sweep import DocumentSweep
from .sweep_match import SWEEP
from .sweep_writer import FUNCTIONS, add_document, add_sweep, xml_element

Xml = etree._Element
_PREFIXES = {None: CORE, "posix": POSIX, "spmd": SPMD, "par": PARALLEL, "lrms": LRMS, "xsi": XSI}
_PREFIXES |= {"t": TEMPORAL, "ac": CREDENTIAL, "wsse": WS_SECURITY, "sweep": SWEEP, "func": FUNCTIONS}


def dumps(job: Job | Sweep | Flow) -> str:
    """The job as a schema-valid JSDL document. Raises `Refused` if it cannot be one.

    A sweep that was read is given as it was read. A flow has several JobDescriptions, which the schema does
    not foresee.
    """
    if not isinstance(job, Job | Sweep | Flow):
        raise TypeError(f"dumps takes a Job, a Sweep or a Flow, not {type(job).__name__}")
    if isinstance(job, DocumentSweep):
        return job._document
    whole = accepted(checked(job))
    root, kept = etree.Element(f"{{{CORE}}}JobDefinition", nsmap=_PREFIXES), list[str]()
    if isinstance(whole, Flow):
        _flow(_add(root, TEMPORAL, "ApplicationJob"), whole)
    for each in whole.jobs if isinstance(whole, Flow) else [whole]:
        if isinstance(each, DocumentSweep):
            kept += add_document(root, each._document)
        elif isinstance(each, Sweep):
            add_sweep(root, each, _description, inside=isinstance(whole, Flow))
        else:
            _description(root, each)
    etree.cleanup_namespaces(root, keep_ns_prefixes=kept)
    text = etree.tostring(root, encoding="unicode", pretty_print=True)
    if not isinstance(whole, Job):
        # Or it could not be read again.
        check_limits(text.encode())
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}'


def _flow(parent: Xml, flow: Flow) -> None:
    identification = _add(parent, TEMPORAL, "ApplicationIdentification")
    _values(identification, TEMPORAL, ApplicationName=flow.name)
    _repeat(identification, TEMPORAL, "ApplicationAnnotation", flow.annotations)
    _repeat(identification, TEMPORAL, "ApplicationProject", flow.projects)
    _values(identification, TEMPORAL, Description=flow.description)
    _values(parent, TEMPORAL, JobsFlow=flow.order)


def _description(root: Xml, job: Job) -> Xml:
    description = _add(root, CORE, "JobDescription")
    identification = _add(description, CORE, "JobIdentification")
    _values(identification, CORE, JobName=job.name, Description=job.description)
    _repeat(identification, CORE, "JobAnnotation", job.annotations)
    _repeat(identification, CORE, "JobProject", job.projects)
    _application(_add(description, CORE, "Application"), job.application)
    _resources(_add(description, CORE, "Resources"), job.resources)
    for staging in job.data_staging:
        _staging(_add(description, CORE, "DataStaging"), staging)
    events = _add(description, TEMPORAL, "AllEvents")
    for event in job.events:
        _event(_add(events, TEMPORAL, "Event"), event)
    description[:] = [section for section in description if len(section)]
    return description


def _event(parent: Xml, event: Event) -> None:
    _repeat(parent, TEMPORAL, "MessageEvent", event.messages)
    _repeat(parent, TEMPORAL, "Condition", event.conditions)
    _repeat(parent, TEMPORAL, "EventHandler", event.handlers)


def _application(parent: Xml, application: Application) -> None:
    _values(parent, CORE, ApplicationName=application.name, ApplicationVersion=application.version)
    spmd = application.spmd
    process = _add(parent, SPMD, "SPMDApplication") if spmd else _add(parent, POSIX, "POSIXApplication")
    _values(process, POSIX, Executable=application.executable)
    _repeat(process, POSIX, "Argument", application.arguments)
    _values(process, POSIX, Input=application.input)
    for name, path, is_pattern in (
        ("Output", application.output, application.output_pattern),
        ("Error", application.error, application.error_pattern),
    ):
        marks = {"pattern": is_pattern, "append": application.append_output}
        if path is not None:
            _add(process, POSIX, name, path, **{f"{{{LRMS}}}{mark}": "true" for mark in marks if marks[mark]})
    _values(process, POSIX, WorkingDirectory=application.working_directory)
    for name, value in application.environment.items():
        _add(process, POSIX, "Environment", value, name=name)
    limits = _fields(application.limits, vocabulary.LIMITS)
    if spmd:
        _values(process, POSIX, UserName=application.user_name)
        _spmd(process, spmd)
        _values(process, POSIX, **limits, GroupName=application.group_name)
    else:
        _values(process, POSIX, **limits, UserName=application.user_name, GroupName=application.group_name)
    if application.parallel:
        _parallel(_add(parent, PARALLEL, "ParallelApplication"), application.parallel)
    if application.script:
        _script(parent, application.script)


def _script(parent: Xml, script: Script) -> None:
    stated = {"scheduler": script.scheduler, "shell": script.shell, "array": script.array}
    xml = _add(parent, LRMS, "Script", **{name: value for name, value in stated.items() if value})
    if re.sub("[\n\t]", "", script.text).isprintable():
        xml.text = script.text if "]]>" in script.text else etree.CDATA(script.text)
    else:
        xml.set("encoding", "base64")
        xml.text = base64.encodebytes(script.text.encode(errors="surrogateescape")).decode()


def _spmd(parent: Xml, spmd: Spmd) -> None:
    def count(name: str, value: int | str | None, attribute: str) -> None:
        if value == "actual":
            _add(parent, SPMD, name, **{attribute: "true", f"{{{XSI}}}nil": "true"})
        else:
            _values(parent, SPMD, **{name: value})

    count("NumberOfProcesses", spmd.processes, "actualtotalcpucount")
    _values(parent, SPMD, ProcessesPerHost=spmd.processes_per_host)
    count("ThreadsPerProcess", spmd.threads, "actualindividualcpucount")
    _values(parent, SPMD, SPMDVariation=spmd.variation)


def _parallel(parent: Xml, parallel: Parallel) -> None:
    _values(parent, PARALLEL, ApplType=parallel.type, Levels=len(parallel.levels))
    for number, level in enumerate(parallel.levels, 1):
        description = _add(parent, PARALLEL, "LevelDescription", level=str(number))
        if level.malleable:
            description.set("malleable", "true")
        _range(description, PARALLEL, "Parallelism", level.parallelism)
        if level.topology != "unrestricted":
            _values(description, PARALLEL, Topology=level.topology)


def _resources(parent: Xml, resources: Resources) -> None:
    if resources.candidate_hosts:
        _repeat(_add(parent, CORE, "CandidateHosts"), CORE, "HostName", resources.candidate_hosts)
    for file_system in resources.file_systems:
        _file_system(parent, file_system)
    _values(parent, CORE, ExclusiveExecution=resources.exclusive_execution)
    if resources.operating_system or resources.operating_system_version:
        system = _add(parent, CORE, "OperatingSystem")
        if resources.operating_system:
            _add(
                _add(system, CORE, "OperatingSystemType"),
                CORE,
                "OperatingSystemName",
                resources.operating_system,
            )
        _values(system, CORE, OperatingSystemVersion=resources.operating_system_version)
    if resources.cpu_architecture:
        _add(_add(parent, CORE, "CPUArchitecture"), CORE, "CPUArchitectureName", resources.cpu_architecture)
    for name, field in vocabulary.RESOURCE_RANGES.items():
        _range(parent, CORE, name, getattr(resources, field))
    values = _fields(resources, vocabulary.EXTENSION_VALUES)
    _values(parent, LRMS, **values | {"Wrapper": shlex.join(map(str, resources.wrapper)) or None})
    for name, field in vocabulary.EXTENSION_LISTS.items():
        _repeat(parent, LRMS, name, getattr(resources, field))
    _times(parent, resources)


def _times(parent: Xml, resources: Resources) -> None:
    _values(parent, TEMPORAL, **_fields(resources, vocabulary.TIMES))
    for name, times, fields in (
        ("ExecutionTimes", resources.execution_times, vocabulary.EXECUTION_TIMES),
        ("ExecutionIncrementStep", resources.execution_increment_step, vocabulary.EXECUTION_STEPS),
    ):
        if times:
            _values(_add(parent, TEMPORAL, name), TEMPORAL, **_fields(times, fields))


def _file_system(parent: Xml, file_system: FileSystem) -> None:
    xml = _add(parent, CORE, "FileSystem", name=file_system.name)
    _values(xml, CORE, FileSystemType=file_system.type, MountPoint=file_system.mount_point)
    _range(xml, CORE, "DiskSpace", file_system.disk_space)


def _staging(parent: Xml, staging: DataStaging) -> None:
    _values(parent, CORE, FileName=staging.file_name, FilesystemName=staging.file_system)
    _values(
        parent, CORE, CreationFlag=staging.creation_flag, DeleteOnTermination=staging.delete_on_termination
    )
    for name, uri in (("Source", staging.source), ("Target", staging.target)):
        if uri is not None:
            attributes = {f"{{{LRMS}}}allowOld": "true"} if name == "Target" and staging.allow_old else {}
            _values(_add(parent, CORE, name, None, **attributes), CORE, URI=uri or None)
    if staging.user_name is not None or staging.password is not None:
        token = _add(_add(parent, CREDENTIAL, "Credential"), WS_SECURITY, "UsernameToken")
        _values(token, WS_SECURITY, Username=staging.user_name, Password=staging.password)


def _range(parent: Xml, namespace: str, name: str, amount: Amount) -> None:
    if not isinstance(amount, Range):
        _values(parent, namespace, **{name: amount})
        return
    xml, intervals = _add(parent, namespace, name), amount.intervals
    # The half-open forms are only for a range of one part: side by side, they are read as one interval.
    if len(intervals) == 1 and intervals[0].high == math.inf:
        _bound(xml, "LowerBoundedRange", intervals[0].low, intervals[0].low_exclusive)
    elif len(intervals) == 1 and intervals[0].low == -math.inf:
        _bound(xml, "UpperBoundedRange", intervals[0].high, intervals[0].high_exclusive)
    else:
        _repeat(xml, CORE, "Exact", [interval.low for interval in intervals if interval.is_point])
        for interval in intervals:
            if not interval.is_point:
                _between(_add(xml, CORE, "Range"), interval)


def _between(parent: Xml, interval: Interval) -> None:
    _bound(parent, "LowerBound", interval.low, interval.low_exclusive)
    _bound(parent, "UpperBound", interval.high, interval.high_exclusive)


def _bound(parent: Xml, name: str, value: float, exclusive: bool) -> None:
    _add(parent, CORE, name, value, **({"exclusiveBound": "true"} if exclusive else {}))


def _fields(model: object, fields: Mapping[str, str]) -> dict[str, object]:
    return {name: getattr(model, field) for name, field in fields.items()}


def _values(parent: Xml, namespace: str, /, **values: object) -> None:
    for name, value in values.items():
        if value is not None:
            _add(parent, namespace, name, value)


def _repeat(parent: Xml, namespace: str, name: str, values: Iterable[object]) -> None:
    for value in values:
        _add(parent, namespace, name, value)


def _add(parent: Xml, namespace: str, tag: str, value: object = None, /, **attributes: str) -> Xml:
    if isinstance(value, InFileSystem):
        return _add(parent, namespace, tag, value.path, filesystemName=value.file_system, **attributes)
    return xml_element(parent, namespace, tag, None if value is None else as_text(value), **attributes)
