"""What a back end and the client need of the machine that talks to the scheduler."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..model.cluster import Identity
from ..model.errors import Unreachable

NEEDS_FILES = "needs the cluster's files, and this site has remote_home, so they are not shared"
# Each piece of a file is one request, which must fit in memory and in the time-out.
PIECE_SIZE = 2**21
_REMOVE_EMPTY = """PATH=$PATH:/usr/bin:/bin
while IFS= read -r file; do [ -s "$file" ] || printf '%s\\0' "$file"; done | xargs -0r rm -f --"""


@dataclass(frozen=True)
class Reply:
    code: int
    stdout: str
    stderr: str


class NoReply(Unreachable):
    """A command was started, and may have taken effect, but its reply never came."""

    def __init__(self, message: str, stderr: str = "") -> None:
        """`stderr` is what it had written by then, where that is known."""
        super().__init__(message)
        self.stderr = stderr


class Transport(ABC):
    """Every method raises `Unreachable` where the machine, or the file system, does not serve it."""

    # Seconds between two looks at the job folders.
    poll_interval = 0.1

    @abstractmethod
    def run(
        self, argv: Sequence[str], environment: Mapping[str, str], timeout: float, stdin: str = ""
    ) -> Reply:
        """Runs a program with exactly this environment, and with no shell reading its arguments."""

    @abstractmethod
    def environment(self) -> Mapping[str, str]:
        """The variables that the user has on that machine."""

    @abstractmethod
    def identity(self) -> Identity: ...

    @abstractmethod
    def directory(self) -> str:
        """Where jobs count as being submitted from."""

    @abstractmethod
    def read(self, paths: Sequence[str]) -> list[bytes | None]:
        """Small files, whole; None for one that does not exist."""

    @abstractmethod
    def read_part(self, path: str, offset: int, most: int) -> tuple[bytes, int]:
        """Up to `most` bytes from `offset`, and the file's size. All but a regular file count as empty."""

    @abstractmethod
    def write(self, path: str, data: bytes) -> None:
        """Replaces a file atomically, making any folders, which only the user can enter."""

    @abstractmethod
    def write_pieces(self, path: str, pieces: Iterable[bytes], *, is_program: bool = False) -> None:
        """As `write`, for a file that may not fit in memory."""

    @abstractmethod
    def forget_absence(self, paths: Sequence[str]) -> None:
        """Makes a file system that remembers missing files, as NFS does, look for these again."""

    @abstractmethod
    def remove(self, folder: str) -> None:
        """Removes a folder and all in it, following no link. One that is absent is no error."""

    def remove_empty(self, paths: Sequence[str]) -> None:
        """Removes those of these files that are empty. A failure is no error."""
        self.run(("sh", "-c", _REMOVE_EMPTY), self.environment(), 60, "".join(f"{path}\n" for path in paths))

    def close(self) -> None:  # noqa: B027
        """Releases any connection. The transport may be used again afterwards."""
