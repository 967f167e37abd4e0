"""A folder that is shared as NFS shares it: each machine remembers for a minute that a file was missing.

The files lie in `export`. The login machine and each node see them through a bindfs of their own.
A node's slurmd runs in a mount namespace in which that view covers `shared`, so a path means one file to all.
"""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from jsdl_lrms.testing.sandbox.errors import SandboxError

NAME = "bindfs"
PACKAGES = {NAME: "bindfs"}
_EXPORT = "state/export"


def is_possible() -> bool:
    """Whether this machine lets the caller mount FUSE file systems, in namespaces."""
    if os.geteuid():
        return False
    probe = subprocess.run(["unshare", "--mount", "sh", "-c", ": <>/dev/fuse"], capture_output=True)
    return probe.returncode == 0


def is_in(folder: Path) -> bool:
    return (folder / _EXPORT).exists()


def names(nodes: Sequence[str]) -> list[str]:
    """Of the daemons: the login machine's, then one for each node."""
    return [NAME, *(f"{NAME}-{node}" for node in nodes)]


def make(folder: Path, nodes: Sequence[str]) -> None:
    if not is_possible():
        raise SandboxError("a caching store needs root, /dev/fuse and mount namespaces")
    (folder / _EXPORT).mkdir()
    (folder / _EXPORT).chmod(0o1777)
    for name in names(nodes):
        view(folder, name).mkdir()


def view(folder: Path, name: str) -> Path:
    return folder / "shared" if name == NAME else folder / "state" / name


def command(folder: Path, name: str) -> tuple[str, ...]:
    # Unlike FUSE, NFS looks at a file's size afresh when the file is opened.
    options = "negative_timeout=60,attr_timeout=0"
    return (NAME, "-f", "-o", options, str(folder / _EXPORT), str(view(folder, name)))


def as_node(folder: Path, node: str) -> tuple[str, ...]:
    """The words that run a command with the node's own view."""
    cover = 'mount --bind "$1" "$2" && shift 2 && exec "$@"'
    paths = (str(view(folder, name)) for name in reversed(names([node])))
    return ("unshare", "--mount", "sh", "-c", cover, "sh", *paths)


def unmount(folder: Path, name: str) -> None:
    """A bindfs that was killed leaves its mount behind. Where there is none, this does nothing."""
    subprocess.run(["umount", "--lazy", view(folder, name)], capture_output=True)
