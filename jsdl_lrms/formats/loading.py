"""Reads a file of either kind, a JSDL document or a job script, as its content tells."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from ..model.errors import Fault, Refused
from ..model.flow import Flow
from ..model.job import Job
from ..model.sweep import Sweep
from .jsdl.document import MAX_BYTES_WITH_VALUES, accepted, read_any


def load(
    path: str | os.PathLike[str],
    arguments: Sequence[str] = (),
    *,
    strict: bool = False,
    ignore: Collection[str] = (),
) -> Job | Sweep | Flow:
    """Reads a JSDL file or a job script, or raises `Refused` with all its faults.

    A parameter sweep or a script's array is a `Sweep`, and a document with an ApplicationJob a `Flow`.
    `arguments` are for a job script. `strict` refuses deviations that are otherwise warnings. `ignore` names
    elements or directives to pass over.
    """
    return accepted(read(file_bytes(path), os.fspath(path), arguments, strict=strict, ignore=ignore))


def loads(
    document: str | bytes,
    arguments: Sequence[str] = (),
    *,
    strict: bool = False,
    ignore: Collection[str] = (),
) -> Job | Sweep | Flow:
    """Reads a JSDL document or a job script from memory, as `load` does from a file."""
    return accepted(read(document, "<document>", arguments, strict=strict, ignore=ignore))


def file_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_BYTES_WITH_VALUES + 1)
    except OSError as error:
        raise Refused(Fault(file=os.fspath(path), cause=f"cannot be read: {error.strerror}")) from None


def read(
    content: str | bytes, file: str, arguments: Sequence[str] = (), *, strict: bool, ignore: Collection[str]
) -> Job | Sweep | Flow:
    """As much as can be read. Its faults travel with it, for the planner to add its own."""
    if isinstance(arguments, str):
        raise TypeError('arguments takes a list, such as ["--fast"]')
    # Most files are documents, and need not pay for the import.
    if content[:1] not in ("<", b"<"):
        from .job_script.reader import is_script, read_script

        if is_script(content):
            names = [ignore] if isinstance(ignore, str) else ignore
            return read_script(content, file, arguments, strict=strict, ignore=names)
    if arguments:
        cause = "is a document, and only a job script takes arguments"
        raise Refused(Fault(file=file, cause=cause, mend="write them as Argument elements"))
    return read_any(content, file, strict=strict, ignore=ignore)
