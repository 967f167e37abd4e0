"""This machine."""

import grp
import os
import pwd
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from .. import files
from ..model.cluster import Identity
from ..model.errors import Unreachable
from .base import NoReply, Reply, Transport


class LocalTransport(Transport):
    def run(
        self, argv: Sequence[str], environment: Mapping[str, str], timeout: float, stdin: str = ""
    ) -> Reply:
        try:
            done = subprocess.run(
                argv,
                input=os.fsencode(stdin),
                env=environment,
                timeout=timeout,
                capture_output=True,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise NoReply(f"{argv[0]} did not answer within {timeout:g} s") from None
        except OSError as error:
            raise Unreachable(f"cannot run {argv[0]}: {error.strerror}") from None
        return Reply(
            done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        )

    def environment(self) -> Mapping[str, str]:
        return dict(os.environ)

    def identity(self) -> Identity:
        try:
            return Identity(user=pwd.getpwuid(os.getuid()).pw_name, group=grp.getgrgid(os.getgid()).gr_name)
        except KeyError:
            return Identity(user=str(os.getuid()), group=str(os.getgid()))

    def directory(self) -> str:
        with files.reaching("the current directory"):
            return str(Path.cwd())

    def read(self, paths: Sequence[str]) -> list[bytes | None]:
        return [files.read(Path(path)) for path in paths]

    def read_part(self, path: str, offset: int, most: int) -> tuple[bytes, int]:
        with files.reaching(path):
            if not Path(path).is_file():
                return b"", 0
            with Path(path).open("rb") as file:
                file.seek(offset)
                return file.read(most), os.fstat(file.fileno()).st_size

    def write(self, path: str, data: bytes) -> None:
        files.replace(Path(path), data)

    def remove(self, folder: str) -> None:
        with files.reaching(folder):
            if Path(folder).exists():
                shutil.rmtree(folder)
