"""Which files travel, and what becomes of those that are in the way or left over."""

import posixpath
from urllib.parse import unquote

from ..model.job import InFileSystem, Job
from ..model.plan import Transfer, Upload
from ..model.report import Fate
from ..model.site import Site
from ..model.staging import DataStaging, Uri
from .notes import Notes
from .staging_ends import Ends

_AT_THE_JOB = {
    "overwrite": "a file of that name is replaced, once the new one is whole",
    "append": "added to the end of a file of that name",
    "dontOverwrite": "a file of that name is kept, and used as it is",
}
_AT_THE_TARGET = _AT_THE_JOB | {
    "overwrite": "a file of that name is replaced, unless the run failed or it is newer than the submission",
    "dontOverwrite": "a file that exists is kept, and stage-out fails",
}


def decide_staging(job: Job, site: Site, notes: Notes) -> tuple[tuple[Transfer, ...], tuple[Upload, ...]]:
    if not job.data_staging:
        return (), ()
    ends = Ends(site, (job._source and job._source.folder) or posixpath.abspath("."), notes)
    transfers = [_transfer(each, str(place), ends, notes) for place, each in enumerate(job.data_staging)]
    _check_rivals(transfers, notes)
    _check_targets(job, transfers, notes)
    _check_streams(job, transfers, notes)
    return tuple(transfers), tuple(ends.uploads)


def _transfer(staging: DataStaging, of: str, ends: Ends, notes: Notes) -> Transfer:
    name = _name(staging, of, notes)
    notes.add("FilesystemName", Fate.SCRIPT, "the FileName is under its mount point", of)
    notes.add("Credential", Fate.INFORMATIONAL, "neither end needs it", of)
    transfer = Transfer(
        name=name,
        file_system=staging.file_system,
        flag=staging.creation_flag,
        delete=bool(staging.delete_on_termination),
        source=ends.source(staging, name, of),
        target=ends.target(staging, of),
        allow_old=bool(staging.allow_old),
    )
    _note_flag(transfer, of, notes)
    _note_deletion(transfer, of, notes)
    return transfer


def _name(staging: DataStaging, of: str, notes: Notes) -> str:
    base = f"the file system {staging.file_system}" if staging.file_system else "the working directory"
    name = posixpath.normpath(staging.file_name.lstrip("/") if staging.file_system else staging.file_name)
    if name.partition("/")[0] in ("", ".."):
        mend = "write a path below it, or name another base with FilesystemName"
        notes.refuse("FileName", f"{staging.file_name} is outside {base}", mend, of)
    elif staging.source is None and staging.target is None and not staging.delete_on_termination:
        notes.add("FileName", Fate.INFORMATIONAL, "it has no Source or Target, and is not to be deleted", of)
    else:
        notes.add("FileName", Fate.SCRIPT, f"in {base}, which no link may lead out of", of)
    return name


def _note_flag(transfer: Transfer, of: str, notes: Notes) -> None:
    flag, method = transfer.flag, transfer.target.method if transfer.target else "stay"
    if method == "stay" and transfer.source:
        notes.add("CreationFlag", Fate.SCRIPT, _AT_THE_JOB[flag], of)
    elif method == "stay":
        notes.add("CreationFlag", Fate.INFORMATIONAL, "nothing is copied", of)
    elif flag == "append" and method != "file":
        cause = "only a file: target can be appended to, as a broken transfer would spoil any other"
        notes.refuse("CreationFlag", cause, "use overwrite, with a target of its own", of)
    elif flag == "dontOverwrite" and method == "site":
        notes.refuse("CreationFlag", "the site's command may replace the target", "use overwrite", of)
    elif flag == "append" and transfer.source == transfer.target:
        cause = "the Target is the Source, and would get its own content again"
        notes.refuse("CreationFlag", cause, "use overwrite", of)
    else:
        at_the_job = f"{_AT_THE_JOB[flag]}; at the Target, " if transfer.source else ""
        notes.add("CreationFlag", Fate.SCRIPT, at_the_job + _AT_THE_TARGET[flag], of)


def _note_deletion(transfer: Transfer, of: str, notes: Notes) -> None:
    if not transfer.delete:
        notes.add("DeleteOnTermination", Fate.SCRIPT, "the file is kept", of)
    elif transfer.target and transfer.target.method == "stay":
        detail = "the file is kept, since its Target has no URI and this is the only copy"
        notes.warn("DeleteOnTermination", Fate.ADJUSTED, detail, "give the Target a URI", of)
    else:
        detail = "removed at the end, unless it was there before the job or was not staged out"
        notes.add("DeleteOnTermination", Fate.SCRIPT, detail, of)


def _check_rivals(transfers: list[Transfer], notes: Notes) -> None:
    fetched = set()
    for place, transfer in enumerate(transfers):
        if transfer.source and transfer.flag == "overwrite":
            if (file := (transfer.file_system, transfer.name)) in fetched:
                detail = f"{transfer.name} is fetched twice, and the later file replaces the earlier"
                notes.remark("FileName", detail, of=str(place))
            fetched.add(file)


def _check_targets(job: Job, transfers: list[Transfer], notes: Notes) -> None:
    """What only the node can tell, such as the names inside a directory, the script checks."""
    senders: dict[object, Transfer] = {}
    for place, (staging, transfer) in enumerate(zip(job.data_staging, transfers, strict=True)):
        if not (transfer.target and transfer.target.address):
            continue
        given, uri = Uri.parse(staging.target or ""), Uri.parse(transfer.target.address)
        path = unquote(uri.path) or "/"
        if path.endswith("/"):
            path += posixpath.basename(transfer.name)
        where = (uri._replace(path=posixpath.normpath(path)), given.login, given.query, staging.user_name)
        first = senders.setdefault(where, transfer)
        if (first.file_system, first.name) != (
            transfer.file_system,
            transfer.name,
        ) and transfer.flag != "append":
            cause = f"{first.name} and {transfer.name} go to the same place, where only one can be"
            notes.refuse("URI", cause, "give each a Target of its own", f"Target {place}")


def _check_streams(job: Job, transfers: list[Transfer], notes: Notes) -> None:
    """The script catches the other ways of naming one file."""
    for element, stream in (("Output", job.application.output), ("Error", job.application.error)):
        if not stream:
            continue
        base, path = (
            (stream.file_system, stream.path.lstrip("/"))
            if isinstance(stream, InFileSystem)
            else (None, stream)
        )
        for place, transfer in enumerate(transfers):
            if transfer.source and (transfer.file_system, transfer.name) == (base, posixpath.normpath(path)):
                cause = f"{transfer.name} is the {element} too, and would be emptied once it was staged in"
                mend = (
                    f"give the {element} another name; to add it to a file, send it with append and no Source"
                )
                notes.refuse("FileName", cause, mend, str(place))
