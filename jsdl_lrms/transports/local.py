"""This machine."""

import grp
import os
import pwd
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

from .. import files
from ..model.cluster import Identity
from ..model.errors import Unreachable
from .base import NoReply, Reply, Transport


class _Process(subprocess.Popen[bytes]):
    def wait(self, timeout: float | None = None) -> int:
        """A program's pipes close just before it ends. Popen would then sleep for a tenth of an sbatch."""
        for _ in range(10):
            if self.poll() is None:
                time.sleep(0.00005)
        return super().wait(timeout)


class LocalTransport(Transport):
    def run(
        self, argv: Sequence[str], environment: Mapping[str, str], timeout: float, stdin: str = ""
    ) -> Reply:
        try:
            with _Process(argv, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
                try:
                    stdout, stderr = process.communicate(os.fsencode(stdin), timeout)
                finally:
                    process.kill()
        except subprocess.TimeoutExpired as late:
            said = (late.stderr or b"").decode(errors="replace")
            raise NoReply(f"{argv[0]} did not answer within {timeout:g} s", said) from None
        except OSError as error:
            raise Unreachable(f"cannot run {argv[0]}: {error.strerror}") from None
        return Reply(process.returncode, stdout.decode(errors="replace"), stderr.decode(errors="replace"))

    def environment(self) -> Mapping[str, str]:
        return os.environ

    def identity(self) -> Identity:
        try:
            return Identity(user=pwd.getpwuid(os.getuid()).pw_name, group=grp.getgrgid(os.getgid()).gr_name)
        except KeyError:
            return Identity(user=str(os.getuid()), group=str(os.getgid()))

    def directory(self) -> str:
        with files.reaching("the current directory"):
            return os.getcwd()  # noqa: PTH109

    def read(self, paths: Sequence[str]) -> list[bytes | None]:
        return list(map(files.read, paths))

    def read_part(self, path: str, offset: int, most: int) -> tuple[bytes, int]:
        with files.reaching(path), suppress(FileNotFoundError):
            if Path(path).is_file():
                with Path(path).open("rb") as file:
                    file.seek(min(offset, os.fstat(file.fileno()).st_size))
                    return file.read(most), os.fstat(file.fileno()).st_size
        return b"", 0

    def write(self, path: str, data: bytes) -> None:
        files.replace(path, data)

    def write_pieces(self, path: str, pieces: Iterable[bytes], *, is_program: bool = False) -> None:
        files.replace(path, pieces, 0o700 if is_program else 0o600)

    def forget_absence(self, paths: Sequence[str]) -> None:
        for path in paths:
            files.forget_absence(path)

    def remove_empty(self, paths: Sequence[str]) -> None:
        for path in map(Path, paths):
            with suppress(OSError):
                if not path.stat().st_size:
                    path.unlink()

    def remove(self, folder: str) -> None:
        files.remove(Path(folder))
