"""Puts the caller's files on the cluster before a job is queued."""

from collections.abc import Callable, Iterable, Iterator

from ..backends.base import Backend
from ..compile.uploads import contents
from ..compile.workspace import Workspace, workspace_in
from ..model.errors import Unreachable, refusal
from ..model.plan import Upload
from ..transports.base import NEEDS_FILES

_MAKE_FOLDERS = 'PATH=$PATH:/usr/bin:/bin; umask 77; tr "\\n" "\\0" | xargs -0 mkdir -p --'


class Uploader:
    def __init__(self, backend: Backend, is_at_work: Callable[[], object]) -> None:
        """`is_at_work` is called for each piece, so that a long upload does not pass for a dead caller."""
        self._backend, self._is_at_work = backend, is_at_work

    def write_uploads(self, uploads: Iterable[Upload], folder: str) -> None:
        """Credentials go last, so that an upload that fails leaves none behind."""
        for upload in sorted(uploads, key=lambda upload: upload.secret):
            path, pieces = contents(upload, folder)
            self._backend.transport.write_pieces(path, self._paced(pieces))

    def make_workspaces(self, workspace: Workspace, folders: Iterable[str]) -> None:
        """Makes a fresh directory with the workspace's files in each of these folders."""
        directories = list(map(workspace_in, folders))
        if self._backend.site.remote_home:
            # Such a job makes its own.
            if workspace.files:
                raise refusal(f"uploading a file {NEEDS_FILES}", "stage it in from a URI")
        elif not workspace.files:
            reply = self._backend.run("sh", "-c", _MAKE_FOLDERS, stdin="\n".join(directories))
            if reply.code:
                raise Unreachable(f"cannot make the job's directory: {reply.stderr.strip()}")
        for path, name in ((f"{each}/{name}", name) for each in directories for name in workspace.files):
            pieces = self._paced(workspace.pieces(name))
            self._backend.transport.write_pieces(path, pieces, is_program=workspace.is_program(name))

    def _paced(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self._is_at_work()
            yield piece
