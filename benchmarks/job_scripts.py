"""Counts how many job scripts plan on each scheduler, and why the others do not. No script is run.

python -m benchmarks.job_scripts FOLDER [--fill] [--list]

FOLDER holds `slurm`, `pbs` and `sge`. With --fill, the call gives an account and a queue, as a user of a
template would. Nothing is asked of a scheduler.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from jsdl_lrms import Refused
from jsdl_lrms.compile.compiler import Compiler
from jsdl_lrms.compile.job_scripts import for_target
from jsdl_lrms.formats.loading import read
from jsdl_lrms.model.overrides import Overrides
from jsdl_lrms.model.site import Site
from jsdl_lrms.model.sweep import Sweep
from jsdl_lrms.plugins import backends
from jsdl_lrms.transports.local import LocalTransport

PROFILE = {"script_resources": {"rmem": "MemoryPerCPU"}, "parallel_environments": {"mpi-*": "any"}}
# A script is counted under the first that it has.
CAUSES = {
    "an unfilled placeholder": "is a placeholder|does not expand",
    "a bad value or option": r"is not an? |is not some|no option|has no value",
    "a type of GPU, which a PBS site's profile must name": "type of a GPU",
    "a command of the other scheduler's": "can run `",
    "an option or a resource of the other scheduler's": "has this, and|not a known resource",
    "a queue on another server": "of this server",
    "something else": "",
}


def faults_of(path: Path, scheduler: str, overrides: Overrides) -> list[str]:
    site = Site(backend=scheduler, **PROFILE)
    try:
        job = for_target(
            read(path.read_bytes(), path.name, strict=False, ignore=()), scheduler, site, overrides
        )
    except Refused as refused:
        return list(map(str, refused.faults))
    compiler = Compiler(backends()[scheduler](site, LocalTransport()))
    return list(
        map(str, compiler.plan_unasked(job[0] if isinstance(job, Sweep) else job, overrides).report.faults)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fill", action="store_true")
    parser.add_argument("--list", action="store_true")
    given = parser.parse_args()
    overrides = Overrides(account="p1", queue="main") if given.fill else Overrides()
    for kind, scheduler in (
        ("slurm", "slurm"),
        ("pbs", "pbs"),
        ("slurm", "pbs"),
        ("pbs", "slurm"),
        ("sge", "slurm"),
    ):
        found = [faults_of(path, scheduler, overrides) for path in sorted((given.folder / kind).iterdir())]
        refused = ["\n".join(faults) for faults in found if faults]
        causes = Counter(next(name for name in CAUSES if re.search(CAUSES[name], each)) for each in refused)
        print(f"{kind} on {scheduler}: {len(found) - len(refused)} of {len(found)} plan")
        print(*(f"  {count:3} {cause}" for cause, count in causes.most_common()), sep="\n")
        if given.list:
            print(*refused, sep="\n")


if __name__ == "__main__":
    main()
