import subprocess
from pathlib import Path

import pytest

from ..support import PROGRAMS


@pytest.mark.parametrize("command", ["jsdl --version", "jsdl new true", "jsdl-submit --help"])
def test_output_that_cannot_be_written_is_told_in_one_line(command):
    program, *arguments = command.split()
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [PROGRAMS / program, *arguments], stdout=full, stderr=subprocess.PIPE, text=True
        )
    (line,) = done.stderr.splitlines()
    assert (done.returncode, line.startswith("jsdl: No space left on device")) == (3, True)
