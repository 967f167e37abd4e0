"""Which job was last submitted with each file, so that one that would share it can be refused."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .. import files


class FileUser(NamedTuple):
    submission: str
    job: str
    # As a `FileUse` has it, in short. Jobs can share the file if this is the same for both, and not empty.
    sharing: str


class FileUsers:
    """A symbolic link for each file holds its user, so that one call both checks and writes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def take(self, place: str, user: FileUser, give_way: Callable[[FileUser], None]) -> None:
        """Notes a file's new user. `give_way` gets the last if the two cannot share it, and may raise."""
        link, user = (
            self._folder / _digest(place),
            user._replace(sharing=user.sharing and _digest(user.sharing)),
        )
        with files.reaching(link):
            files.make_private(self._folder)
            while True:
                with suppress(FileExistsError):
                    return link.symlink_to(":".join(user))
                with suppress(FileNotFoundError):
                    last = _user_of(link)
                    if not user.sharing or last.sharing != user.sharing:
                        give_way(last)
                    link.unlink()

    def prune(self, is_stored: Callable[[str], bool]) -> None:
        """Forgets the files of submissions that are gone."""
        for link in files.listed(self._folder):
            with suppress(OSError):
                if not is_stored(_user_of(link).submission):
                    link.unlink()


def _user_of(link: Path) -> FileUser:
    return FileUser(*str(link.readlink()).split(":"))


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]
