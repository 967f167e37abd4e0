"""What a job asked for, as far as that is shown beside what it got and used."""

from typing import Self

from ..frozen import Frozen
from .job import InFileSystem, Text
from .placeholders import PLACEHOLDER
from .plan import Amounts, Plan


class Asked(Frozen, kw_only=True):
    """Of a job that has a range of sizes, the smallest. Text in which members differ is `{...}`."""

    command: tuple[str, ...]
    # None for the directory that it was submitted from.
    directory: str | None = None
    queue: str | None = None
    account: str | None = None
    wall_time: int | None = None
    cpus: int
    amounts: Amounts
    # Whether it may get GPUs that `amounts` does not count: with whole nodes, or by a scheduler's own option.
    may_get_more: bool = False

    @classmethod
    def of(cls, plan: Plan) -> Self:
        command, placement = plan.command, plan.placement
        options = (*placement.options, *plan.site.directives)
        return cls(
            command=tuple(map(_shown, (*command.wrapper, command.executable, *command.arguments))),
            directory=_shown(command.directory) if command.directory else None,
            queue=placement.queue,
            account=placement.account,
            wall_time=plan.wall_time,
            cpus=plan.requested_shape.total_cpus,
            amounts=plan.amounts,
            may_get_more=placement.exclusive or any("gpu" in option.lower() for option in options),
        )

    def gpus(self, nodes: int, processes: int) -> int | None:
        """Returns the GPUs of the whole job at this size."""
        amounts = self.amounts
        count = (amounts.gpus_per_node or 0) * nodes or (amounts.gpus_per_process or 0) * processes
        return count or amounts.total_gpus or (None if self.may_get_more else 0)

    def memory(self, nodes: int, cpus: int, processes: int) -> int | None:
        """Returns the bytes of the whole job at this size; None if that is left to the scheduler."""
        amounts = self.amounts
        by_gpu = (amounts.memory_per_gpu or 0) * (self.gpus(nodes, processes) or 0)
        return (
            (amounts.memory_per_node or 0) * nodes or (amounts.memory_per_cpu or 0) * cpus or by_gpu or None
        )


def _shown(text: Text) -> str:
    plain = f"${text.file_system}/{text.path}" if isinstance(text, InFileSystem) else text
    return PLACEHOLDER.sub("{...}", plain)
