"""Gives a job what its vendors' elements say, as if the standard ones had said it."""

from typing import Any

from ....frozen import replace
from ....model.job import Job
from ....model.vocabulary import EXTENSION_VALUES, RESOURCE_RANGES
from ..nodes import Synonym

_FIELDS = EXTENSION_VALUES | RESOURCE_RANGES | {"ExclusiveExecution": "exclusive_execution"}


def with_synonyms(job: Job, synonyms: list[Synonym]) -> Job:
    if not synonyms:
        return job
    modules = list(job.resources.modules)
    # For each standard element, the first element that gave it a value, and that value.
    settled: dict[str, tuple[str, Any]] = {}
    for node, element, value in synonyms:
        if element == "Module":
            node.record_as(element, of=str(len(modules)))
            modules.append(str(value))
            continue
        rivals = [*_stated(job, element), settled.get(element)]
        if clash := next((rival for rival in rivals if rival and rival[1] not in (None, value)), None):
            node.refuse(f"says {value} for {element}, but {clash[0]} says {clash[1]}", "remove one")
            continue
        settled.setdefault(element, (f"the {node.name} of line {node.line}", value))
        node.record_as(element, value, of="0" if element == "JobProject" else None)
    values = {element: value for element, (_, value) in settled.items()}
    project = [values.pop("JobProject")] if "JobProject" in values else []
    fields = {_FIELDS[element]: value for element, value in values.items()}
    resources = replace(job.resources, modules=modules, **fields)
    return replace(job, projects=job.projects or project, resources=resources)


def _stated(job: Job, element: str) -> list[tuple[str, Any]]:
    if element == "JobProject":
        return [(element, project) for project in job.projects[:1]]
    also = [("WallTimeLimit", job.application.limits.wall_time)] if element == "WallTime" else []
    return [(element, getattr(job.resources, _FIELDS[element])), *also]
