"""A file may be removed while it is read: as an empty log, or by `clean`. It is then whole or absent."""

import subprocess
from functools import partial

from jsdl_lrms.transports.local import LocalTransport

from ..interleaving import moments
from ..support import PROJECT

# Removes the file before the command of that number.
REMOVING = """source "$1"; file=$2 left=$3
set -T; trap '((left--)) || rm "$file"' DEBUG
read_part "$file" 1 2
"""


def test_on_this_machine(tmp_path):
    path, seen = tmp_path / "log", set()
    for moment in moments():
        path.write_bytes(b"text")
        seen.add(moment.interrupt(partial(LocalTransport().read_part, str(path), 1, 2), path.unlink))
    assert seen == {(b"", 0), (b"ex", 4)}


def test_on_the_far_side_of_ssh(tmp_path):
    path, seen = tmp_path / "log", []
    start = ["bash", "-c", REMOVING, "bash", PROJECT / "jsdl_lrms/transports/remote.bash", path]
    while not path.exists():
        path.write_bytes(b"text")
        seen.append(subprocess.check_output([*start, str(len(seen))]))
    assert set(seen) == {b"", b"ex\n4"}
