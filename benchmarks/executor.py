"""`map` of 200 small functions, from the call to the last result, beside submitit's `map_array`.

Run as `python -m benchmarks.executor [CALLS]`. It starts a sandbox, and exits 1 if the target is missed.
"""

import sys
import time
from collections.abc import Callable

import submitit

from jsdl_lrms import ClusterExecutor, Resources

from .bench import cluster

_CPUS, _TARGET = 8, 5


def through_us(function: Callable[[int], int], inputs: range) -> list[int]:
    resources = Resources(wall_time="10m")
    with ClusterExecutor(
        "slurm", site="sandbox.toml", home="store", resources=resources, workers=_CPUS
    ) as pool:
        return list(pool.map(function, inputs))


def through_submitit(function: Callable[[int], int], inputs: range) -> list[int]:
    executor = submitit.AutoExecutor("submitit", cluster="slurm")
    executor.update_parameters(timeout_min=10, slurm_array_parallelism=_CPUS)
    return [job.result() for job in executor.map_array(function, inputs)]


def main(calls: int = 200) -> int:
    seconds = []
    with cluster([_CPUS]):
        for way in (through_us, through_submitit):
            start = time.monotonic()
            if way(lambda number: number**2, range(calls)) != [number**2 for number in range(calls)]:
                raise SystemExit(f"{way.__name__} gave wrong results")
            seconds.append(time.monotonic() - start)
    ours, theirs = seconds
    print(f"{calls} calls on {_CPUS} CPUs: ClusterExecutor {ours:.1f} s, submitit {theirs:.1f} s")
    print(f"{theirs / ours:.1f} times as fast (target: at least {_TARGET})")
    return int(theirs / ours < _TARGET)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
