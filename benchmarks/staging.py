"""Small files that go in, go out and are deleted, against a shell loop of cp and rm.

Run as `python -m benchmarks.staging [FILES]`. It needs no scheduler, and exits 1 if the target is missed.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from statistics import median

from jsdl_lrms import Application, Client, DataStaging, Job, State

_ROUNDS, _TARGET = 3, 5
_LOOP = (
    'for file in ../source/*; do name=${file##*/}; cp "$file" "$name"; cp "$name" ../target; rm "$name"; done'
)


def by_a_loop(_: Path) -> None:
    subprocess.run(["bash", "-c", _LOOP], check=True)


def by_a_job(folder: Path) -> None:
    staging = [
        DataStaging(
            file_name=file.name, source=file.as_uri(), target=f"{folder}/target/", delete_on_termination=True
        )
        for file in (folder / "source").iterdir()
    ]
    with Client("local", home=folder / "store") as client:
        (status,) = client.submit(
            Job(application=Application(executable="true"), data_staging=staging)
        ).wait()
    if status.state is not State.FINISHED:
        raise SystemExit(f"the job did not finish: {status}")


def seconds(way: Callable[[Path], None], count: int) -> float:
    """From the call to the end, with submission and waiting."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("source", "work", "target"):
            (folder / part).mkdir()
        for number in range(count):
            (folder / f"source/{number}").write_text(f"{number}\n")
        with chdir(folder / "work"):
            began = time.perf_counter()
            way(folder)
            taken = time.perf_counter() - began
        if len(list((folder / "target").iterdir())) != count or any((folder / "work").iterdir()):
            raise SystemExit("files were not delivered, or not deleted")
    return taken


def main(count: int) -> int:
    rounds = [(seconds(by_a_loop, count), seconds(by_a_job, count)) for _ in range(_ROUNDS)]
    ratio = median(job / loop for loop, job in rounds)
    for loop, job in rounds:
        print(f"{count:,} files: the loop {loop:.1f} s, the job {job:.1f} s")
    print(f"The job takes {ratio:.1f} times as long{'' if ratio <= _TARGET else '  MISSED'}")
    return ratio > _TARGET


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
