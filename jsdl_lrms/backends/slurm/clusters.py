"""Which of several clusters a job is for. Pure."""

from collections.abc import Iterable

from ...model.errors import refusal
from ...model.tracking import SubmitParams
from ..base import Directive

VARIABLE = "SLURM_CLUSTERS"
NAMES_COMMAND = ("sacctmgr", "--noheader", "--parsable2", "show", "clusters", "format=Cluster")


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


def of_dependencies(named: str | None, params: SubmitParams) -> str | None:
    """Return the cluster of the jobs that this one waits for. On another, their ids would mean other jobs."""
    theirs = {each.native.cluster for each in params.dependencies}
    if len(theirs) > 1 or not (named is None or named == "all" or theirs <= {*named.split(",")}):
        raise refusal("a job cannot wait for one on another cluster", "name the same --clusters for them all")
    return theirs.pop()
