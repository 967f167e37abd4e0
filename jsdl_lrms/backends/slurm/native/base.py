"""What slurmrestd and pyslurm share."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from io import FileIO
from typing import Any, ClassVar

from ....frozen import replace
from ....model.errors import JsdlError, OutcomeUnknown, Unreachable, refusal
from ....model.plan import Note, Plan
from ....model.report import Fate
from ....model.tracking import SubmitParams
from ...base import Accepted, Directive, Request
from ...postponed import TooManyJobs
from .. import sbatch
from ..backend import Slurm
from .values import Field, Uncarried, render

_MEND = 'leave it out, or set interface = "commands" in the site profile'
_UMASK = re.compile(rb"\nUmask:\s*(\d+)")
_TRY_AGAIN = 11
# The table of jobs is full, the nodes are busy, or submissions are turned off.
_FOR_NOW = {_TRY_AGAIN, 2007, 2016, 2105}
# No connection, or one to a controller that only stands by.
_NO_CONTROLLER = {1800, 2027, 2131}
# The controller's verdicts on a request, and those of slurmrestd's parser.
_VERDICTS = (range(2000, 3000), range(9000, 9300))
# What sbatch tells a job of its options, and srun then reads.
_VARIABLES = {
    "--job-name": ("SLURM_JOB_NAME",),
    "--ntasks": ("SLURM_NTASKS", "SLURM_NPROCS"),
    "--ntasks-per-node": ("SLURM_NTASKS_PER_NODE",),
    "--cpus-per-task": ("SLURM_CPUS_PER_TASK",),
    "--threads-per-core": ("SLURM_THREADS_PER_CORE",),
    "--gpus-per-task": ("SLURM_GPUS_PER_TASK",),
}


class NativeSlurm(Slurm):
    interface: ClassVar[str]

    @abstractmethod
    def _known_fields(self) -> Mapping[str, Field]:
        """All that the interface may carry, as far as is known without asking it."""

    @abstractmethod
    def _send(
        self, script: str, directives: Sequence[Directive], environment: dict[str, str]
    ) -> Accepted: ...

    def submit(self, script: str, params: SubmitParams, environment: Mapping[str, str]) -> Accepted:
        if self._named_clusters():
            raise refusal(f"{self.interface} submits only to its own cluster", "unset SLURM_CLUSTERS")
        # From the script, since a site's own template may add lines to the request's.
        directives = sbatch.read_directives(script)
        told = {name: each.value or "" for each in directives for name in _VARIABLES.get(each.option, ())}
        return self._send(script, directives, {**environment, **told, **_umask()})

    def _possible_clusters(self, folder: str) -> Sequence[str | None]:
        return [None]

    def _prolog_drains(self, cluster: str | None) -> dict[str, int]:
        """Slurm's commands need not be installed."""
        return {}

    def _finished(self, request: Request, plan: Plan, params: SubmitParams | None) -> Request:
        # A request with a params has been planned already, and is checked again as it is sent.
        notes = (*request.notes, *(() if params else self._refusals(request.directives, plan)))
        return super()._finished(replace(request, notes=notes), plan, params)

    def _refusals(self, directives: Sequence[Directive], plan: Plan) -> Iterator[Note]:
        for directive in directives:
            try:
                render([directive], self._known_fields())
            except Uncarried as error:
                element = next((name for name in directive.because if name in plan.elements), None)
                places = (n for n, text in enumerate(plan.placement.options) if directive.option in text)
                place = str(next(places, 0)) if element == "SchedulerOption" else None
                yield Note(element, Fate.REFUSED, f"{self.interface} cannot carry {error}", _MEND, place)

    def _rendered(self, directives: Sequence[Directive], fields: Mapping[str, Field]) -> dict[str, Any]:
        try:
            return render(directives, fields)
        except Uncarried as error:
            raise refusal(f"{self.interface} cannot carry {error}", _MEND) from None


def submission_error(numbers: Sequence[int], said: str) -> JsdlError:
    """Only the errors that are known to come before a job is queued prove that none was."""
    if _NO_CONTROLLER.intersection(numbers):
        return Unreachable(f"Slurm cannot be reached: {said}")
    if not any(is_verdict(number) or number == _TRY_AGAIN for number in numbers):
        return OutcomeUnknown(f"Slurm gave no sure answer: {said}")
    if re.search(rf"\b{sbatch.SUBMIT_LIMIT}", said):
        return sbatch.for_now(said, TooManyJobs)
    if _FOR_NOW.intersection(numbers):
        return sbatch.for_now(said)
    return refusal(f"Slurm refused the job: {said}")


def command_error(numbers: Sequence[int], said: str) -> JsdlError:
    if any(map(is_verdict, numbers)):
        return refusal(f"Slurm refused: {said}")
    return Unreachable(f"Slurm cannot be reached: {said}")


def is_verdict(number: int) -> bool:
    return number not in _NO_CONTROLLER and any(number in verdicts for verdicts in _VERDICTS)


def _umask() -> dict[str, str]:
    """os.umask tells it only by changing it, for every thread."""
    with suppress(FileNotFoundError), FileIO("/proc/self/status") as status:
        if found := _UMASK.search(status.read(256)):
            return {"SLURM_UMASK": found[1].decode()}
    return {}
