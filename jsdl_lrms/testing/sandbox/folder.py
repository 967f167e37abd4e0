"""The folder that holds all of a sandbox's files: which are safe to use, and which are ours to delete."""

import os
import re
import shutil
import stat
from pathlib import Path

from jsdl_lrms.testing.sandbox.errors import Refused

# A Unix socket's path has 107 bytes, and Slurm appends up to 35.
LONGEST_PATH = 72
# The marker says that the folder holds a sandbox, and whether the folder was there before it.
MARKER = ".jsdl-sandbox"
MADE, BORROWED = "made", "borrowed"


def locate(folder: str | os.PathLike[str]) -> Path:
    """The folder's one true path. A final link is kept, since in /tmp anyone may have planted it."""
    path = Path(os.path.abspath(folder))  # noqa: PTH100 (Path.absolute keeps "..")
    return path.parent.resolve() / path.name


def holds_sandbox(folder: Path) -> bool:
    return os.path.lexists(folder / MARKER)


def claim(folder: Path) -> None:
    """Take a new or empty folder for a sandbox."""
    _check_name(folder)
    try:
        for parent in folder.parents:
            _check_private(parent, sticky_will_do=True)
        if os.path.lexists(folder):
            check_ours(folder)
            if any(folder.iterdir()):
                raise Refused(f"{folder} is not empty; name a new or empty folder")
            origin = BORROWED
        else:
            folder.mkdir(mode=0o700)
            # Only root's daemons can run the jobs of other users, so only root lets them in.
            folder.chmod(0o755 if os.geteuid() == 0 else 0o700)
            origin = MADE
        with (folder / MARKER).open("x") as marker:
            marker.write(origin)
    except OSError as error:
        raise Refused(f"cannot use {folder}: {error.strerror}") from error


def release(folder: Path) -> None:
    """Delete the sandbox's files, and the folder too if `claim` made it."""
    if not holds_sandbox(folder):
        return
    marker = folder / MARKER
    origin = marker.read_text()
    for entry in set(folder.iterdir()) - {marker}:
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()
    marker.unlink()  # Last, so that an interrupted stop can be repeated.
    if origin == MADE:
        folder.rmdir()


def check_ours(folder: Path) -> None:
    if folder.lstat().st_uid != os.geteuid():
        raise Refused(f"{folder} belongs to another user")
    _check_private(folder, sticky_will_do=False)


def _check_name(folder: Path) -> None:
    if unusable := re.search(r"[^\w/.+@-]", str(folder)):
        raise Refused(f"Slurm cannot use {folder}, which has {unusable[0]!r} in it; name another folder")
    if len(bytes(folder)) > LONGEST_PATH:
        raise Refused(f"{folder} is too long for Slurm's sockets; name one of at most {LONGEST_PATH} bytes")


def _check_private(folder: Path, *, sticky_will_do: bool) -> None:
    """Whoever can replace slurm.conf can run programs as the user who runs the daemons."""
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode):
        raise Refused(f"{folder} is a file or a link, not a folder")
    shared = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    guarded = sticky_will_do and status.st_mode & stat.S_ISVTX
    if status.st_uid not in (0, os.geteuid()) or (shared and not guarded):
        raise Refused(f"other users can change {folder}, and so could take over a sandbox in it")
