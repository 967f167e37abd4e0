"""How a key knows its job again: by a digest of the model, less its credentials.

Stored keys depend on each version's form. A new field with a default leaves it as it is; any other change
to the model's names or values needs a new version here.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import is_dataclass
from datetime import datetime
from typing import Any

from ..formats.jsdl.writer import dumps
from ..frozen import replace
from ..model.errors import Refused
from ..model.flow import Flow
from ..model.job import Job
from ..model.ranges import spell
from ..model.staging import DataStaging
from ..model.sweep import Sweep
from .changed_fields import changed_fields

VERSION = 2
_SORTED = json.JSONEncoder(sort_keys=True, check_circular=False)


def digest_of(job: Job | Sweep | Flow, options: object, files: str, version: int) -> str:
    try:
        text = _as_xml(job) if version == 1 else _SORTED.encode(_form(job))
    except Refused:
        # No key of version 1 is for a job that XML cannot hold.
        text = ""
    return hashlib.sha256(f"{text}{json.dumps(options)}{files}".encode()).hexdigest()


def _form(value: Any) -> object:
    """Plain data, with the fields that have their defaults left out."""
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, (int, float)):
        return spell(value)
    if isinstance(value, (tuple, list)):
        return list(map(_form, value))
    if is_dataclass(value):
        public = value.without_credentials() if isinstance(value, DataStaging) else value
        return {name: _form(each) for name, each in changed_fields(public).items() if each != {}}
    if isinstance(value, Sweep):
        return [_form(value[0]), value._rules()]
    if isinstance(value, Mapping):
        return {name: _form(each) for name, each in value.items()}
    moment: datetime = value
    return moment.timestamp()


def _as_xml(job: Job | Sweep | Flow) -> str:
    """Version 1 was taken from the job as a document."""

    def public(one: Any) -> Any:
        return replace(one, data_staging=[each.without_credentials() for each in one.data_staging])

    if isinstance(job, Flow):
        if any(isinstance(each, Sweep) for each in job.jobs):
            return ""
        return dumps(replace(job, jobs=list(map(public, job.jobs))))
    return _as_xml(job[0]) + json.dumps(job._rules()) if isinstance(job, Sweep) else dumps(public(job))
