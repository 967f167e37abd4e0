"""What a wait costs: how soon it sees a job's end, and what it takes to watch 10,000 waiting jobs.

`ending` runs 15 jobs whose last instruction prints the time. The other two queue 10,000 jobs that cannot
start, and watch them for 75 s from a new process. The share of a core includes squeue, and leaves out the
seconds that the first statuses take.

Run as `python -m benchmarks.watching [ending] [sweep] [separate]`. It starts a sandbox for each part, and
exits 1 if a target is missed.
"""

import multiprocessing
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from statistics import median
from unittest.mock import patch

from jsdl_lrms import Application, Client, Job, State, loads
from jsdl_lrms.backends.slurm.backend import Slurm

from .bench import PARKED, cluster, document, output_of

_ENDINGS, _MAX_DELAY = 15, 0.4
_JOBS, _SECONDS = 10_000, 75
_LEAST_GAP, _MAX_BYTES, _MAX_SHARE = 30, 150 * 10**6, 0.05
_SWEEP = f"""<s:Sweep xmlns:s="http://schemas.ogf.org/jsdl/2009/03/sweep"
    xmlns:f="http://schemas.ogf.org/jsdl/2009/03/sweep/functions"><s:Assignment>
  <s:DocumentNode>
    <s:NamespaceBinding ns="http://schemas.ggf.org/jsdl/2005/11/jsdl-posix" prefix="p"/>
    <s:Match>//p:Argument</s:Match>
  </s:DocumentNode>
  <f:LoopInteger start="1" end="{_JOBS}"/>
</s:Assignment></s:Sweep></JobDefinition>"""


@dataclass(frozen=True)
class Cost:
    # CPU seconds until every job's first status.
    start: float
    # From then on: the share of a core, and the least seconds between two queries.
    share: float
    gap: float
    peak_bytes: int


def delay(client: Client, number: int) -> float:
    """Seconds from a job's last instruction until `wait` returns."""
    # Each job ends at another point between two looks.
    code = f"sleep {1 + number / _ENDINGS:.3f}; exec date +%s.%N"
    submission = client.submit(Job(application=Application(executable="bash", arguments=["-c", code])))
    submission.wait(timeout=300)
    return time.time() - float(output_of(client, submission))


def cost_of_watching(ids: list[str]) -> Cost:
    """To be called in a new process. The CPU time includes that of squeue."""
    asked, query = [], Slurm.query

    def noted_query(*arguments: object) -> object:
        asked.append(time.monotonic())
        return query(*arguments)

    with patch.object(Slurm, "query", noted_query), Client(home="store") as client:
        changes = client.watch(*ids, timeout=_SECONDS)
        if sum(status.state is State.PENDING for status in islice(changes, _JOBS)) != _JOBS:
            raise SystemExit(f"there are not {_JOBS} waiting jobs")
        start, began = _cpu_seconds(), time.monotonic()
        with suppress(TimeoutError):
            list(changes)
        share = (_cpu_seconds() - start) / (time.monotonic() - began)
    gap = min(later - earlier for earlier, later in pairwise(asked))
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return Cost(start, share, gap, 1024 * int(peak[1]))


def _cpu_seconds() -> float:
    return sum(os.times()[:4])


def report(name: str, ids: list[str]) -> bool:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        cost = pool.submit(cost_of_watching, ids).result()
    print(
        f"watching {name}: a query in {cost.gap:.1f} s (target: {_LEAST_GAP}), "
        f"{cost.peak_bytes / 10**6:.0f} MB (target: under 150), "
        f"{cost.share:.1%} of a core (target: under 5%), after {cost.start:.1f} s of CPU to start"
    )
    subprocess.run(["scancel", "--me"], check=True)
    return cost.gap >= _LEAST_GAP and cost.peak_bytes < _MAX_BYTES and cost.share < _MAX_SHARE


def ending() -> bool:
    with cluster([4]) as client:
        delays = [delay(client, number) for number in range(_ENDINGS)]
    print(
        f"from a job's last instruction until wait returns: median {median(delays):.2f} s, "
        f"at most {max(delays):.2f} s (target: median {_MAX_DELAY})"
    )
    return median(delays) <= _MAX_DELAY


def sweep() -> bool:
    with cluster([4], PARKED) as client:
        submission = client.submit(loads(document(0).replace("</JobDefinition>", _SWEEP)))
        return report(f"a sweep of {_JOBS:,}", [submission.id])


def separate() -> bool:
    with cluster([4], PARKED) as client, ThreadPoolExecutor(3) as pool:
        ids = list(pool.map(lambda number: client.submit(loads(document(number))).id, range(_JOBS)))
        return report(f"{_JOBS:,} submissions", ids)


def main() -> int:
    parts = {part.__name__: part for part in (ending, sweep, separate)}
    met = [parts[name]() for name in sys.argv[1:] or parts]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
