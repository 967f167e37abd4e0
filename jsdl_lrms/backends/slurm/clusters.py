"""Which of several clusters a job is for. Pure."""

from collections.abc import Iterable

from ...model.errors import refusal
from ...model.tracking import SubmitParams
from ..base import Directive

VARIABLE = "SLURM_CLUSTERS"
NAMES_COMMAND = ("sacctmgr", "--noheader", "--parsable2", "show", "clusters", "format=Cluster")
# The higher bits of a job id name the cluster of a federation at which it was submitted.
_FIRST_FEDERATED_ID = 2**26


def on_cluster(cluster: str | None) -> list[str]:
    # Only where one was named, since the option needs the accounting database.
    return [f"--clusters={cluster}"] if cluster else []


def named_by(directives: Iterable[Directive]) -> str | None:
    """Return the value of the last --clusters."""
    values = [each.value for each in directives if each.option in ("--clusters", "--cluster")]
    return values[-1] if values else None


def is_choice(named: str | None) -> bool:
    """Whether sbatch is to choose among several."""
    return named == "all" or "," in (named or "")


def could_start_twice(params: SubmitParams) -> bool:
    """Whether the job must be kept from a federation's other clusters.

    Releasing a job hands it to them even while it has a dependency. It then starts on one of them, and
    again at its origin.
    """
    numbers = (each.native.id.partition("_")[0] for each in params.dependencies)
    return params.held and any(int(number) >= _FIRST_FEDERATED_ID for number in numbers if number.isdecimal())


def of_dependencies(named: str | None, params: SubmitParams) -> str | None:
    """Return the cluster of the jobs that this one waits for. On another, their ids would mean other jobs."""
    theirs = {each.native.cluster for each in params.dependencies}
    if len(theirs) > 1 or not (named is None or named == "all" or theirs <= {*named.split(",")}):
        raise refusal("a job cannot wait for one on another cluster", "name the same --clusters for them all")
    return theirs.pop()
