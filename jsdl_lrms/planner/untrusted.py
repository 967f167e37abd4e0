"""What a site with the setting `untrusted` refuses in a document, before anything is planned or looked at."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields

from ..model.cluster import Cluster
from ..model.job import InFileSystem, Job, Resources, Text
from ..model.log_names import symbols
from ..model.plan import Note
from ..model.report import Fate
from ..model.site import Site, Untrusted
from ..model.staging import DataStaging, Uri
from ..model.vocabulary import EXTENSION_LISTS, EXTENSION_VALUES, RESOURCE_RANGES, TIMES

# What is not named here is refused, and so is whatever Resources may gain.
_OPEN_RESOURCES = {
    *RESOURCE_RANGES.values(),
    *TIMES.values(),
    *("execution_times", "execution_increment_step", "wall_time", "queue", "qos", "rerunnable"),
    *("candidate_hosts", "operating_system", "operating_system_version", "cpu_architecture"),
    *("individual_gpu_count", "gpus_per_process", "gpu_type", "threads_per_core", "binding", "resize_signal"),
    *("memory_per_cpu", "excluded_hosts", "warning_signal", "warning_time", "max_running"),
}
_ELEMENTS = {field: element for element, field in (EXTENSION_VALUES | EXTENSION_LISTS).items()} | {
    "file_systems": "FileSystem",
    "exclusive_execution": "ExclusiveExecution",
}
# What a program may take for a path from / or ~, or for a way up, as in /a, x=/a, -f/a, ~/a, ../a and -C..
_MAY_LEAD_OUT = re.compile(r"(?<![\w.])/|(?<![\w.-])-\w+/|(?<!\w)~|(?<!\.)\.\.(?![\w.])")
# Text that only looks so: a formula such as E = 5 / 2, an option with a fraction, and a rough number.
_NUMBER = r"\d++(?:\.\d++)?+"
_OPERAND = rf"\(*+(?:{_NUMBER}(?!\w)|(?<=[ (=])-{_NUMBER}(?![\w/])|\w++)\)*+"
_ARITHMETIC = re.compile(
    rf"{_OPERAND}(?:(?:[-+*/^=]| [-+*/^=] ){_OPERAND})*+|-[a-zA-Z]++{_NUMBER}/{_NUMBER}|~{_NUMBER}"
)
_INSIDE = "write a relative path, with no .."


def refusals(job: Job, site: Site) -> list[Note]:
    if not (allowed := site.untrusted):
        return []
    return [
        *_application(job, site, allowed),
        *_paths(job),
        *_resources(job, site, allowed),
        *(
            note
            for place, each in enumerate(job.data_staging)
            for note in _staging(each, place, site, allowed)
        ),
    ]


def _refuse(element: str, cause: str, mend: str = "remove it", of: object = None) -> Note:
    return Note(element, Fate.REFUSED, cause, mend, None if of is None else str(of))


def _choice(names: Sequence[str]) -> str:
    return f"it allows {', '.join(names)}" if names else "it allows none"


def _application(job: Job, site: Site, allowed: Untrusted) -> Iterator[Note]:
    application = job.application
    key = "/".join(filter(None, (application.name, application.version)))
    mend = f"give an ApplicationName and no Executable; {_choice(list(site.applications))}"
    if application.executable or application.script:
        yield _refuse(
            "Script" if application.script else "Executable", "this site runs only its own applications", mend
        )
    elif key not in site.applications:
        yield _refuse("ApplicationName", f"the site has no application {key!r}", mend)
    for name in application.environment:
        if name not in allowed.variables:
            cause = f"this site does not let a document set {name}"
            yield _refuse("Environment", cause, _choice(allowed.variables), name)


def _paths(job: Job) -> Iterator[Note]:
    application = job.application
    for element, path in {
        "Input": application.input,
        "Output": application.output,
        "Error": application.error,
        "WorkingDirectory": application.working_directory,
    }.items():
        if path and _is_outside(path):
            yield _refuse(element, "is outside the job's directory", _INSIDE)
    for element, path, is_pattern in (
        ("Output", application.output, application.output_pattern),
        ("Error", application.error, application.error_pattern),
    ):
        if is_pattern and "x" in symbols(str(path)) and re.search(r"/|^\.", job.name or ""):
            yield _refuse(element, "the job's name could lead it outside the job's directory", "leave out %x")
    passed_on = [
        *(("Argument", place, text) for place, text in enumerate(application.arguments)),
        *(("Environment", name, text) for name, text in application.environment.items()),
    ]
    for element, of, text in passed_on:
        if isinstance(text, InFileSystem) or (_MAY_LEAD_OUT.search(text) and not _ARITHMETIC.fullmatch(text)):
            cause = "the application could take it for a path outside the job's directory"
            yield _refuse(element, cause, f"{_INSIDE}, or put the text in a file", of)


def _is_outside(path: Text) -> bool:
    return isinstance(path, InFileSystem) or path.startswith("/") or ".." in path.split("/")


def _resources(job: Job, site: Site, allowed: Untrusted) -> Iterator[Note]:
    resources = job.resources
    for name in (each.name for each in fields(Resources)):
        if name not in _OPEN_RESOURCES and getattr(resources, name):
            yield _refuse(_ELEMENTS.get(name, name), "this site does not let a document use it")
    yield from _chosen("QoS", resources.qos, site.defaults.qos)
    yield from account_refusals("JobProject", job.projects, site, allowed)


def queue_refusals(job: Job, site: Site, cluster: Callable[[], Cluster | None]) -> list[Note]:
    """A document may name the queue that it would get by naming none. Only for that is `cluster` called."""
    stated, default = job.resources.queue, site.defaults.queue
    if not site.untrusted or stated is None or stated in site.queues:
        return []
    if default is None and (found := cluster()):
        default = found.default_queue
    return list(_chosen("Queue", stated, default, *site.queues))


def account_refusals(element: str, projects: Sequence[str], site: Site, allowed: Untrusted) -> Iterator[Note]:
    """Only the first is charged."""
    return _chosen(element, next(iter(projects), None), site.defaults.account, *allowed.accounts)


def _chosen(element: str, stated: str | None, *offered: str | None) -> Iterator[Note]:
    names = list(dict.fromkeys(filter(None, offered)))
    if stated and stated not in names:
        yield _refuse(element, f"this site does not let a document choose {stated}", _choice(names))


def _staging(staging: DataStaging, place: int, site: Site, allowed: Untrusted) -> Iterator[Note]:
    if staging.file_system:
        yield _refuse("FilesystemName", "is outside the job's directory", of=place)
    if _is_outside(staging.file_name):
        yield _refuse("FileName", "is outside the job's directory", _INSIDE, place)
    hosts = [each.lower() for each in allowed.uri_hosts]
    # An empty Source is a file beside the document; an empty Target leaves the file where it is.
    for side, text in (("Source", staging.source), ("Target", staging.target or None)):
        if not isinstance(text, str):
            continue
        uri, of = Uri.parse(text), f"{side} {place}"
        if side == "Source" and uri.scheme == "data":
            continue
        if not uri.host or uri.scheme == "file":
            mend = "upload the file with the job, and fetch results from its directory"
            yield _refuse("URI" if text else side, "names a file outside the job's directory", mend, of)
        elif f"{uri.scheme}://{uri.host.lower()}" not in hosts:
            yield _refuse("URI", "this site does not let a document reach that host", _choice(hosts), of)
        elif uri.login is not None and uri.scheme in site.schemes:
            yield _refuse("URI", "has a login, which the site's command might take for the host", of=of)
