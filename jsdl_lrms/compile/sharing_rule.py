"""When two jobs that may run together can have a file or a Target in common.

Each use of one has a `sharing`, which is a text that says how it is used, or is empty if no other job may.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ..frozen import replace
from ..model.job import InFileSystem, Text
from ..model.plan import Plan, Transfer
from .paths import Target, streams_of
from .uploads import UploadDigests


def may_share(sharing: str, other: str) -> bool:
    return bool(sharing) and sharing == other


@dataclass(frozen=True)
class NamedFile:
    """A file or directory that a job writes, stages or deletes."""

    element: str
    path: Text
    # Whether the job fills in parts of the path, such as its id.
    is_pattern: bool = False
    transfer: Transfer | None = None

    @property
    def is_cache(self) -> bool:
        """Whether it is staged, and the job neither appends to it nor deletes it."""
        return bool(self.transfer and self.transfer.flag != "append" and not self.transfer.delete)


def named_files(plan: Plan) -> Iterator[NamedFile]:
    for element, stream, is_pattern in streams_of(plan):
        yield NamedFile(element, stream, is_pattern)
    for each in plan.transfers:
        if each.source or each.target or each.delete:
            path = InFileSystem(each.file_system, each.name) if each.file_system else each.name
            yield NamedFile("FileName", path, transfer=each)


def sharing_of(file: NamedFile, plan: Plan, uploads: UploadDigests) -> str:
    """Jobs can all append to a file, or all fetch it from one Source."""
    if not (file.transfer and (source := file.transfer.source)) or file.transfer.target:
        return ""
    if file.transfer.flag == "append":
        return "append"
    upload = next((it for it in plan.uploads if it.name in (source.address, source.credential)), None)
    if upload and upload.secret:
        # Another user or query may get another file. The password, on the line between them, is left out.
        user, _, query, _ = upload.content.split(b"\n")
        return f"fetch {source.address} {uploads.of(replace(upload, content=user + b' ' + query))}"
    return f"fetch {uploads.of(upload) if upload else source.address}"


def target_sharing(target: Target) -> str:
    """Jobs take turns to append to a Target, and of those that must not replace it only one succeeds."""
    return {"append": "send by appending", "dontOverwrite": "send if absent"}.get(target.flag, "")
