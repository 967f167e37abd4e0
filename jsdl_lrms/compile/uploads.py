"""The files of the caller's that a job stages from its own folder."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..cached import cached
from ..model.errors import refusal
from ..model.plan import Note, Plan, Upload
from ..model.report import Fate
from ..transports.base import PIECE_SIZE


def contents(upload: Upload, folder: str) -> tuple[str, Iterator[bytes]]:
    """Returns where in a job's folder the upload goes, and its bytes in pieces."""
    place = f"{folder}/{'credentials' if upload.secret else 'uploads'}/{upload.name}"
    return (place, iter([upload.content])) if upload.path is None else (f"{place}/0", _readable(upload))


class UploadDigests:
    """The digests of what one submission uploads. Each file is read once for all of them."""

    def __init__(self, plans: Iterable[Plan] = ()) -> None:
        """`plans` are those that `whole` covers, if it will be asked for."""
        self._paths = {upload.path: None for plan in plans for upload in plan.uploads if upload.path}
        self._by_path: dict[str, str] = {}

    @cached
    def whole(self) -> str:
        """Of all the files, as keys store it. Empty if there are none, or one cannot be read."""
        whole = hashlib.sha256()
        self._by_path |= {path: _digest(path, whole.update) for path in self._paths}
        return whole.hexdigest() if self._paths and all(map(self._by_path.get, self._paths)) else ""

    def of(self, upload: Upload) -> str:
        """Of its bytes. Empty for a file that cannot be read, which is refused when it is sent."""
        if not upload.path:
            return hashlib.sha256(upload.content).hexdigest()
        if not (upload.path in self._by_path or (upload.path in self._paths and self.whole)):
            self._by_path[upload.path] = _digest(upload.path)
        return self._by_path[upload.path]


def _digest(path: str, also: Callable[[bytes], object] = len) -> str:
    """`also` is given each piece too."""
    digest = hashlib.sha256()
    try:
        for piece in _archive(Path(path), with_modes=False):
            digest.update(piece)
            also(piece)
    except OSError:
        return ""
    return digest.hexdigest()


def missing_uploads(plan: Plan, *, offline: bool) -> Iterator[Note]:
    """Where nothing is to be submitted yet, a file that is not there is only a warning."""
    for upload in plan.uploads:
        try:
            if upload.path is not None:
                list(_entries(Path(upload.path), "."))
        except OSError as error:
            cause, mend = _cannot_upload(upload, error), "put it beside the document, or give a URI"
            yield Note("FileName", None if offline else Fate.REFUSED, cause, mend, upload.name, warn=offline)


def check_standalone(plan: Plan) -> None:
    """Refuses a script that could not work with no job folder."""
    if plan.transfer_jobs:
        cause = f"one script cannot stage these files, which takes jobs in the queue {plan.transfer_queue}"
        raise refusal(cause, "submit it without --dry-run; `jsdl explain` shows what will be done")
    for upload in plan.uploads:
        if upload.secret:
            cause = "a script cannot hold the login or the query with which this job stages a file"
            raise refusal(cause, "submit it without --dry-run; `jsdl explain` shows what will be done")
        if upload.path is not None and plan.site.ssh:
            cause = f"a script cannot fetch {upload.path} from this machine"
            raise refusal(cause, "submit it without --dry-run, or copy the file over and give a file: URI")


def _cannot_upload(upload: Upload, error: OSError) -> str:
    return f"cannot upload {error.filename or upload.path}: {error.strerror}"


def _entries(path: Path, name: str) -> Iterator[tuple[Path, str, int]]:
    """Each file and directory with its name and mode. Links are followed."""
    mode = path.stat().st_mode
    if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
        raise OSError(None, "it is neither a file nor a directory", str(path))
    yield path, name, mode
    if stat.S_ISDIR(mode):
        for child in sorted(path.iterdir()):
            yield from _entries(child, f"{name}/{child.name}")


def _archive(top: Path, *, with_modes: bool = True) -> Iterator[bytes]:
    """For each entry `KIND MODE SIZE NAME`, a NUL and the content: a form that bash and head can unpack."""
    # Listed first, as the job's folder may be inside.
    for path, name, whole_mode in list(_entries(top, ".")):
        mode = whole_mode if with_modes else stat.S_IFMT(whole_mode)
        if stat.S_ISDIR(mode):
            yield os.fsencode(f"directory {mode & 0o777 | 0o700:o} 0 {name}\0")
            continue
        with path.open("rb") as file:
            left = os.fstat(file.fileno()).st_size
            yield os.fsencode(f"file {mode & 0o777 | 0o600:o} {left} {name}\0")
            while left:
                if not (data := file.read(min(left, PIECE_SIZE))):
                    raise OSError(None, "it shrank while it was read", str(path))
                left -= len(data)
                yield data
    yield b"end 0 0 .\0"


def _readable(upload: Upload) -> Iterator[bytes]:
    try:
        yield from _archive(Path(upload.path or ""))
    except OSError as error:
        raise refusal(_cannot_upload(upload, error)) from None
