"""Run as a program: start a daemon in the background, and adopt every process that it leaves behind.

Job steps detach from slurmd, and jobs may detach from their steps. As children of the keeper they can still
be told from everyone else's processes. The keeper ends when the last of them has.
"""

import ctypes
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def keep(command: list[str]) -> None:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    daemon = subprocess.Popen(command, stdout=sys.stderr)
    # A daemon is found by its command line, which is empty until the kernel has loaded the program.
    while daemon.poll() is None and not Path(f"/proc/{daemon.pid}/cmdline").read_bytes():
        time.sleep(0.001)
    os.close(sys.stdout.fileno())  # Tells the caller that the daemon exists.
    with suppress(ChildProcessError):
        while True:
            os.wait()
    daemon.wait()


if __name__ == "__main__" and os.fork() == 0:
    keep(sys.argv[1:])
