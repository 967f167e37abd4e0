"""What a caller submitted, as text for the store, so that it can be submitted again."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from datetime import datetime
from numbers import Real
from pathlib import Path
from typing import Any

from msgspec.structs import fields

from ..formats.jsdl.document import read_any
from ..formats.jsdl.sweep import DocumentSweep
from ..model import job, ranges, staging, table, temporal
from ..model.flow import Flow
from ..model.job import Job
from ..model.overrides import Overrides
from ..model.source import Source
from ..model.sweep import Sweep
from ..model.table import Table
from .changed_fields import changed_fields
from .request import Selection, SubmitRequest
from .submission import PlannedSubmission
from .workspace import Workspace

# A stored value names its class under the key "", so these names are part of the store's format.
_CLASSES: dict[str, Any] = {
    name: kind
    for module in (job, ranges, staging, table, temporal)
    for name, kind in vars(module).items()
    if is_dataclass(kind)
} | {kind.__name__: kind for kind in (Flow, Overrides, Selection)}
# The parts of a request that are kept as they are, unless they have these defaults.
_AS_GIVEN = {
    each.name: each.default
    for each in fields(SubmitRequest)
    if each.name in ("overrides", "selection", "after", "after_any", "strict", "inherit_env", "site")
}
_SECRET = re.compile(r"<(?:[\w.-]+:)?(?:credential|password)\b", re.IGNORECASE)


def submitted_texts(planned: PlannedSubmission) -> Iterator[str]:
    """Yields a text for each request. A document that has credentials is left out of it."""
    plans = (group.plan for stage in planned.stages for group in stage.groups)
    uploads = (
        each
        for plan in plans
        for own in (plan.uploads, *(it.uploads for it in plan.transfer_jobs))
        for each in own
    )
    is_secret = any(each.secret for each in uploads) or any(_hides_secret(it.sweep) for it in planned.stages)
    here = planned.compiler.backend.transport.directory()
    for request in planned.requests:
        parts = {name: it for name, usual in _AS_GIVEN.items() if (it := getattr(request, name)) is not usual}
        parts["job"], parts["directory"] = None if is_secret else request.job, request.directory or here
        parts["files"] = request.workspace and list(request.workspace.files)
        yield _ENCODER.encode(parts)


def submitted_request(text: str) -> SubmitRequest:
    """The request of a text. Its job is None if that was left out, and its uploaded files are empty."""
    parts = _model(json.loads(text))
    names = parts.pop("files")
    return SubmitRequest(**parts, workspace=None if names is None else Workspace(dict.fromkeys(names, b"")))


def _hides_secret(sweep: Sweep | None) -> bool:
    """Whether it holds a credential that no member uses, as in a text that all replace."""
    if sweep is None:
        return False
    replaced = any(
        slot.public(slot.original) not in (slot.original, slot.original.strip()) for slot in sweep._slots
    )
    return replaced or (isinstance(sweep, DocumentSweep) and bool(_SECRET.search(sweep._document)))


def _plain(value: Any) -> object:
    if is_dataclass(value) and not isinstance(value, Table):
        own = changed_fields(value)
        if isinstance(value, Job) and value.data_staging:
            # Files are uploaded from beside the document.
            own["folder"] = (value._source and value._source.folder) or str(Path.cwd())
        return {"": type(value).__name__, **own}
    if isinstance(value, DocumentSweep):
        reading = value._reading
        file = reading.folder and str(Path(reading.folder, Path(reading.file or "").name))
        return {"": "document", "document": value._document, "file": file, "ignore": list(reading.ignored)}
    if isinstance(value, Table):
        return {"": "Table", "columns": value.columns}
    if isinstance(value, Sweep):
        return {"": "Sweep", "job": value._given, "parameters": value._parameters}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, datetime):
        return {"": "datetime", "text": value.isoformat()}
    if isinstance(value, range):
        return {"": "range", "ends": [value.start, value.stop, value.step]}
    return float(value) if isinstance(value, Real) else str(value)


_ENCODER = json.JSONEncoder(default=_plain, check_circular=False)


def _model(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(map(_model, data))
    if not isinstance(data, dict):
        return data
    parts = {name: _model(part) for name, part in data.items()}
    match parts.pop("", None):
        case None:
            return parts
        case "document":
            return read_any(**parts)
        case "Sweep":
            return Sweep(**parts)
        case "datetime":
            return datetime.fromisoformat(parts["text"])
        case "range":
            return range(*parts["ends"])
        case "Job":
            source = Source(folder=parts.pop("folder", None))
            object.__setattr__(read := Job(**parts), "_source", source)
            return read
        case name:
            return _CLASSES[name](**parts)
