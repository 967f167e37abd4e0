"""Separate jobs that differ only in data, seen as the members of a sweep are."""

from collections.abc import Hashable, Sequence
from typing import Any

from ...frozen import replace
from ...model.job import InFileSystem, Job
from ...model.placeholders import PLACEHOLDER, placeholder
from ...model.sweep import Use
from .grouping import Values
from .masking import masked

_PATHS = ("input", "output", "error", "working_directory")
_STAGED = {"file_name": Use.PATH, "source": Use.URI, "target": Use.URI}
# No script depends on these, or `_places` has them.
_SET_APART = frozenset(["name", "description", "annotations", "_source", "application", "data_staging"])
_APPLICATION_APART = frozenset(["executable", "arguments", "environment", *_PATHS])


def is_packable(job: Job) -> bool:
    """What is timed, or handled, needs a script and a request of its own."""
    asked = job.resources
    times = (asked.waiting_time, asked.deadline, asked.execution_times, asked.execution_increment_step)
    return not job.events and times == (None,) * len(times)


def likeness(job: Job) -> tuple[Hashable, list[str]]:
    """What is equal for jobs that one script can serve, and this job's values for that script."""
    application, places = job.application, _places(job)
    texts, values = _masked(places)
    return (
        texts,
        tuple([text.file_system if isinstance(text, InFileSystem) else text is None for text, _ in places]),
        tuple([element.name for element in job._source.elements] if job._source else ()),
        tuple(application.environment),
        _fields(job, _SET_APART),
        _fields(application, _APPLICATION_APART),
        *(_fields(each, _STAGED) for each in job.data_staging),
    ), values


def common_job(sample: Job, rows: Sequence[Sequence[str]]) -> tuple[Job, Values]:
    """For like jobs with these values: one nameless job with stand-ins where they differ, and the rest."""
    differing = [place for place, column in enumerate(zip(*rows, strict=True)) if len(set(column)) > 1]
    words = dict(enumerate(rows[0])) | {place: placeholder(number) for number, place in enumerate(differing)}
    places, values = _places(sample), Values()
    for row in rows:
        values.append([row[place] for place in differing])
    texts = [PLACEHOLDER.sub(lambda found: words[int(found[1])], text) for text in _masked(places)[0]]
    filled = [
        replace(old, path=new) if isinstance(old, InFileSystem) else None if old is None else new
        for (old, _), new in zip(places, texts, strict=True)
    ]
    return _with_places(sample, filled), values


def _fields(model: object, apart: Any) -> tuple[object, ...]:
    return tuple([value for name, value in vars(model).items() if name not in apart])


def _masked(places: Sequence[tuple[Any, Use]]) -> tuple[tuple[str, ...], list[str]]:
    texts = [text.path if isinstance(text, InFileSystem) else text or "" for text, _ in places]
    uses = [Use.PATH if use is Use.TEXT and isinstance(text, InFileSystem) else use for text, use in places]
    return masked(texts, uses)


def _places(job: Job) -> list[tuple[Any, Use]]:
    application = job.application
    return [
        (application.executable, Use.PLAN),
        *[(getattr(application, name), Use.PATH) for name in _PATHS],
        *[(text, Use.TEXT) for text in application.arguments],
        *[
            (text, Use.PLAN if name == "OMP_NUM_THREADS" else Use.TEXT)
            for name, text in application.environment.items()
        ],
        *[(getattr(each, name), use) for each in job.data_staging for name, use in _STAGED.items()],
    ]


def _with_places(job: Job, texts: Sequence[Any]) -> Job:
    """`texts` are in the order of `_places`."""
    rest = iter(texts)
    application = replace(
        job.application,
        **{name: next(rest) for name in ("executable", *_PATHS)},
        arguments=[next(rest) for _ in job.application.arguments],
        environment={name: next(rest) for name in job.application.environment},
    )
    staging = [replace(each, **{name: next(rest) for name in _STAGED}) for each in job.data_staging]
    common = replace(job, name=None, application=application, data_staging=staging)
    object.__setattr__(common, "_source", job._source)
    return common
