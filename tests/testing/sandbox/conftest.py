import os
import tempfile
from pathlib import Path

import pytest

from tests.requirements import require

from .support import COMMAND, NOBODY, call


@pytest.fixture(scope="package", autouse=True)
def _slurm_is_installed():
    require("munged", "slurmctld", "slurmd", "sbatch")


@pytest.fixture
def scratch():
    """Like /tmp, and unlike `tmp_path`: short, and open to every user."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o1777)
        yield folder
        for marker in folder.glob("*/.jsdl-sandbox"):  # After a failure.
            user = NOBODY if marker.owner() == "nobody" and os.geteuid() == 0 else {}
            call(*COMMAND, "stop", "--folder", marker.parent, check=True, **user)
