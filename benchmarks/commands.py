"""Whole commands, each in a new process: a dry run, and the status of one job among many.

Each command runs 21 times, with compiled bytecode.

Run as `python -m benchmarks.commands`. It starts a sandbox, and exits 1 if a target is missed.
"""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median

from jsdl_lrms import files, loads
from jsdl_lrms.store.record import new_id

from .bench import PARKED, cluster, document
from .peers import ratio

_PROGRAMS = Path(sys.executable).parent
_ROUNDS, _FEW, _MANY = 21, 10, 100_000
_MAX_DRY_RUN, _MAX_STATUS = 2, 1.2
_LIBRARIES = "import lxml.etree, jinja2"
# What a dry run cannot do without, before any of its own work.
_OTHER_LIBRARIES = "click, dataclasses, decimal, logging, platformdirs, subprocess, tomllib"


def take_turns(commands: Mapping[str, list[object]]) -> dict[str, list[float]]:
    """Each command's seconds in each round, after a round that is not timed and fills the caches."""
    seconds = {name: [] for name in commands}
    for _ in range(1 + _ROUNDS):
        for name, command in commands.items():
            began = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            seconds[name].append(time.perf_counter() - began)
    return {name: own[1:] for name, own in seconds.items()}


def dry_run() -> bool:
    Path("job.jsdl").write_text(document(1))
    ours = [_PROGRAMS / "jsdl-submit", "--backend=slurm", "--site=./sandbox.toml", "--dry-run", "job.jsdl"]
    seconds = take_turns(
        {
            "lxml and Jinja": [sys.executable, "-c", _LIBRARIES],
            "all the libraries": [sys.executable, "-c", f"{_LIBRARIES}, {_OTHER_LIBRARIES}"],
            "dry run": ours,
            "first dry run ever": ["sh", "-c", 'mkdir "tmp$$" && TMPDIR=$PWD/tmp$$ exec "$@"', "-", *ours],
        }
    )
    for name, own in seconds.items():
        target = f" (target: at most {_MAX_DRY_RUN})" if name == "dry run" else ""
        print(f"{name}: {1000 * median(own):.0f} ms, {ratio(own, seconds['lxml and Jinja']):.2f}{target}")
    return ratio(seconds["dry run"], seconds["lxml and Jinja"]) <= _MAX_DRY_RUN


def fill(home: Path, id: str, jobs: int) -> None:
    """Makes a store of so many jobs, from copies of a real one's files under new ids."""
    texts = {file.name: file.read_text() for file in Path("store/submissions").glob(f"{id}.*")}
    (folder := home / "submissions").mkdir(parents=True)
    for copy in [id, *(new_id() for _ in range(jobs - 1))]:
        for name, text in texts.items():
            folder.joinpath(name.replace(id, copy)).write_text(text.replace(id, copy))


def status(id: str) -> bool:
    for jobs in (_FEW, _MANY):
        fill(Path(f"store-{jobs}"), id, jobs)
    os.sync()
    few, many = take_turns(
        {
            str(jobs): ["env", f"JSDL_LRMS_HOME=store-{jobs}", _PROGRAMS / "jsdl", "status", id]
            for jobs in (_FEW, _MANY)
        }
    ).values()
    files.remove(Path(f"store-{_MANY}/submissions"))
    print(
        f"status among {_FEW} jobs: {1000 * median(few):.0f} ms; among {_MANY:,}: "
        f"{1000 * median(many):.0f} ms, {ratio(many, few):.2f} (target: at most {_MAX_STATUS})"
    )
    return ratio(many, few) <= _MAX_STATUS


def main() -> int:
    # Installed packages have their bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with cluster([4], PARKED) as client:
        met = [dry_run(), status(client.submit(loads(document(1))).id)]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
