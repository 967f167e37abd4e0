"""Really runs a fake cluster's job, by handing it to the local back end."""

import os
import shlex
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ... import files
from ...backends.local.backend import Local
from ...model.site import Site
from ...model.status import State
from ...model.tracking import Handle, NativeId, SchedulerStatus, SubmitParams
from ...transports.local import LocalTransport
from .ledger import Entry

_GRACE = 5


def start(cluster: Path, entry: Entry) -> None:
    handle = _handle(cluster, entry)
    words = ["/bin/bash", entry.script, entry.id, *([] if entry.index is None else [str(entry.index)])]
    script = f"exec {shlex.join(words)}\n"
    files.replace(Path(handle.folder, "job.sh"), os.fsencode(script))
    params = SubmitParams(tag=handle.tag, folder=handle.folder, directory=handle.folder)
    entry.process = _local().submit(script, params, entry.environment).native.id
    entry.state = State.RUNNING


def status_of(cluster: Path, entry: Entry) -> SchedulerStatus | None:
    handle = _handle(cluster, entry)
    seen = _local().query([handle]).get(handle.tag)
    return replace(seen[0], native=NativeId(entry.id)) if seen else None


def cancel(process: str) -> None:
    _local().cancel([NativeId(process)])


def _handle(cluster: Path, entry: Entry) -> Handle:
    """With a tag and a folder of its own, since it may have a twin."""
    tag, folder = f"{entry.tag}-{entry.id}", cluster / "processes" / entry.id
    return Handle(tag=tag, folder=str(folder), submitted=datetime.now(UTC), native=None)


def _local() -> Local:
    return Local(Site(grace=_GRACE), LocalTransport())
