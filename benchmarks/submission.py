"""One job at a time, from XML text to job id, beside bare sbatch, PSI/J and submitit.

Run as `python -m benchmarks.submission`. It starts a sandbox, and exits 1 if a target is missed.
Where pyslurm is installed, that is measured too.
"""

import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from jsdl_lrms import Client, loads

from . import peers
from .bench import PARKED, cluster, document

_JOBS, _ROUNDS = 50, 15
# The most time, as a share of PSI/J's.
_TARGETS = {"jsdl-lrms, sbatch": 1.15, "jsdl-lrms, slurmrestd": 0.6}


def through(client: Client) -> peers.Way:
    return peers.one_at_a_time(lambda number: client.submit(loads(document(number))).id)


def main() -> int:
    with cluster([4], PARKED, rest=True) as client, ExitStack() as stack:
        ways = {
            "bare sbatch": (peers.through_sbatch(), _JOBS),
            "PSI/J": (peers.through_psij(), _JOBS),
            # It sleeps for each job, so a few are enough.
            "submitit": (peers.through_submitit(), 3),
            "jsdl-lrms, sbatch": (through(client), _JOBS),
            "bare slurmrestd": (peers.through_slurmrestd("rest.toml"), _JOBS),
        }
        Path("pyslurm.toml").write_text('backend = "slurm"\ninterface = "pyslurm"\n')
        profiles = {"slurmrestd": "rest.toml"} | ({"pyslurm": "pyslurm.toml"} if find_spec("pyslurm") else {})
        for name, profile in profiles.items():
            native = stack.enter_context(Client(site=Path(profile), home="store"))
            ways[f"jsdl-lrms, {name}"] = through(native), _JOBS
        seconds = peers.race(ways, _ROUNDS)
    ratios = {name: peers.ratio(own, seconds["PSI/J"]) for name, own in seconds.items()}
    for name, own in seconds.items():
        target = f" (target: at most {_TARGETS[name]})" if name in _TARGETS else ""
        print(f"{name}: {1000 * median(own):.1f} ms a job, {ratios[name]:.2f} of PSI/J's time{target}")
    return int(any(ratios[name] > _TARGETS[name] for name in _TARGETS.keys() & ratios.keys()))


if __name__ == "__main__":
    sys.exit(main())
