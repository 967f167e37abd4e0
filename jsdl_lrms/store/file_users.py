"""Which job was last submitted with each file, so that one that would share it can be refused."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .. import files


class FileUsers:
    """A symbolic link for each file holds the job's id and how it uses the file. None is ever followed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def take(self, place: str, job: str, sharing: str, give_way: Callable[[str, bool], None]) -> None:
        """Makes the job the file's user, unless `give_way` raises. That gets the last, and if both can."""
        link, use = self._folder / _digest(place), sharing and _digest(sharing)
        with files.reaching(link):
            files.make_private(self._folder)
            while True:
                with suppress(FileExistsError):
                    return link.symlink_to(f"{job} {use}")
                with suppress(FileNotFoundError):
                    other, _, its_use = str(link.readlink()).partition(" ")
                    give_way(other, bool(use) and use == its_use)
                    link.unlink()

    def prune(self, is_stored: Callable[[str], bool]) -> None:
        """Forgets the files of submissions that are gone."""
        for link in files.listed(self._folder):
            with suppress(OSError):
                if not is_stored(str(link.readlink()).partition(" ")[0].partition(".")[0]):
                    link.unlink()


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]
