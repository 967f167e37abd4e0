"""Lmod for a sandbox. The variables stand in for the login profile, which a sandbox cannot change."""

import os
import shutil
from pathlib import Path

from jsdl_lrms.testing.sandbox.errors import SandboxError

_LINK = "lmod"
_DEBIAN = "/usr/share/lmod/lmod/libexec"


def link(folder: Path) -> None:
    """Link the folder to the Lmod that the shell uses, or else to one on PATH, or else to Debian's."""
    path = os.pathsep.join([*os.get_exec_path(), _DEBIAN])
    if not (program := shutil.which(os.environ.get("LMOD_CMD", "lmod"), path=path)):
        raise SandboxError("the sandbox needs lmod; on Debian: apt-get install lmod")
    (folder / _LINK).symlink_to(Path(program).resolve().parents[1])


def environment(folder: Path) -> dict[str, str]:
    if not (folder / _LINK).is_symlink():
        return {}
    return {"BASH_ENV": f"{folder / _LINK}/init/bash", "MODULEPATH": f"{folder}/modules"}
