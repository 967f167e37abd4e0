"""How soon an oversized document is refused, and how time grows up to the limits.

It times the whole `jsdl-submit --dry-run` command, with 256 MB of address space.

Run as `python -m benchmarks.limits`. It needs no scheduler, and exits 1 if a target is missed.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.compile.sweeps.support import assign, loop, sweep, swept
from tests.formats.jsdl.oversized import MAX_WITHIN, PAST, WITHIN
from tests.support import document, posix

_COMMAND = (str(Path(sys.executable).with_name("jsdl-submit")), "--backend=slurm", "--dry-run", "job.jsdl")
_CAP = ("prlimit", f"--as={256 * 10**6}")
# Four times the elements; quadratic growth would take sixteen times as long.
_STEP, _MAX_GROWTH = 4, 6


def measure(xml: str, *cap: str) -> tuple[float, float, subprocess.CompletedProcess[str]]:
    """The seconds of wall time and of CPU time that the whole command takes."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.jsdl").write_text(xml)
        Path(folder, "slurm.conf").touch()
        own = dict.fromkeys(("HOME", "XDG_CONFIG_DIRS"), folder) | {"SLURM_CONF": f"{folder}/slurm.conf"}
        began, spent = time.perf_counter(), sum(os.times()[2:4])
        done = subprocess.run([*cap, *_COMMAND], cwd=folder, env=own, capture_output=True, text=True)
        return time.perf_counter() - began, sum(os.times()[2:4]) - spent, done


def main() -> int:
    missed = False
    print("Past a limit, in 256 MB: seconds to refuse (of CPU)")
    for name, (make, cause) in PAST.items():
        seconds, cpu, done = measure(make(), *_CAP)
        met = seconds < 1 and done.returncode == 2 and cause in done.stderr
        print(f"  {name:20} {seconds:5.2f} ({cpu:.2f}){'' if met else '  MISSED'}", flush=True)
        missed |= not met
    timed = document(posix("<posix:WallTimeLimit>1</posix:WallTimeLimit>"))
    seconds, cpu, done = measure(swept(timed, sweep(assign(loop(8999, 0, -1), "//p:WallTimeLimit"))), *_CAP)
    met = seconds < 2 and done.returncode == 2 and "in member 8999" in done.stderr
    print(f"A sweep of 9,000 wall times, the last 0: {seconds:.2f} ({cpu:.2f}){'' if met else '  MISSED'}")
    missed |= not met
    print(f"Within the limits: CPU seconds for {MAX_WITHIN // _STEP:,} and {MAX_WITHIN:,} elements")
    for name, make_sized in WITHIN.items():
        (_, small, _), (_, large, done) = (measure(make_sized(n)) for n in (MAX_WITHIN // _STEP, MAX_WITHIN))
        met = large < _MAX_GROWTH * small and done.returncode in (0, 2) and "the limit" not in done.stderr
        remarks = f"exit {done.returncode}, {len(done.stderr.splitlines())} remarks"
        print(f"  {name:20} {small:5.2f} {large:5.2f}  {remarks}{'' if met else '  MISSED'}", flush=True)
        missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main())
