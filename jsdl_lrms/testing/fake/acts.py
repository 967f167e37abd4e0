"""A job that does not run still leaves what its script would, so that the real client judges its ending."""

import time
from pathlib import Path

from ... import files
from ...model.status import Reason, State
from ...tracking.job_files import claim_path, encoded, encoded_line
from .ledger import Entry

# These are a scheduler's verdicts, and the script does not live to record them.
_VERDICTS = (Reason.OUT_OF_MEMORY, Reason.NODE_FAILURE, Reason.PREEMPTED)


def start(entry: Entry) -> None:
    if entry.state != State.RUNNING:
        size = {name: entry.request[name] for name in ("nodes", "processes", "threads")}
        files.replace(Path(claim_path(entry.folder)), encoded({"format": "2", "job": entry.id}))
        _write(entry, "size", attempt=1, started=int(time.time()), **size)
        entry.state = State.RUNNING


def say(entry: Entry, stdout: str, stderr: str) -> None:
    for name, text in (("stdout", stdout), ("stderr", stderr)):
        with Path(entry.folder, name).open("a", encoding="utf-8") as stream:
            stream.write(text)


def end(
    entry: Entry, reason: str | None, exit_code: int | None, message: str, stdout: str, stderr: str
) -> None:
    start(entry)
    say(entry, stdout, stderr)
    entry.state = State.FAILED if reason else State.FINISHED
    if reason in _VERDICTS:
        entry.reason, entry.message = reason, message
    else:
        code = "" if exit_code is None else exit_code
        _write(
            entry,
            "record",
            attempt=1,
            ended=int(time.time()),
            exit_code=code,
            reason=reason or "",
            message=message,
        )


def _write(entry: Entry, kind: str, **fields: object) -> None:
    with Path(claim_path(entry.folder)).open("ab") as claim:
        claim.write(encoded_line(kind, fields))
