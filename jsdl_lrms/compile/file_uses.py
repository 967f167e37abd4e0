"""The files that each job stages, writes or sends to, as its document tells, and which jobs would share one.

The script looks again on the node, where it also sees links, variables and directories.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..model.errors import Fault
from ..model.graph import Node, Role
from ..model.job import InFileSystem, Text
from ..model.placeholders import restored
from ..model.plan import Plan, Transfer
from ..planner.staging_jobs import ORDERS_JOBS
from .graph import reachable
from .paths import streams_of, targets_of, whole_path
from .stage import Stage
from .sweeps.sharing import is_inside
from .uploads import digest_of

# Jobs take turns to append to a Target, and of those that must not replace it only one succeeds.
_TARGET_SHARING = {"append": "send by appending", "dontOverwrite": "send if absent"}


@dataclass(frozen=True)
class FileUse:
    path: str
    # Jobs may share the file only if this is the same for both, and not empty.
    sharing: str
    stage: int = 0
    member: int | None = None

    def clashes(self, sharing: str) -> bool:
        return not sharing or sharing != self.sharing


def file_uses(stages: Sequence[Stage], start: Callable[[], str]) -> Iterator[FileUse]:
    """Of each job. A sweep keeps its own members apart, so its first stands for it."""
    for place, stage in enumerate(stages):
        for group in stage.groups[:1]:
            named = [it for it in _named(group.plan) if not (stage.in_subfolders and is_inside(it[0]))]
            # Only its server knows which file a query stands for.
            targets = [it for it in targets_of(group.plan) if not it.query]
            # The scheduler may be told of an order that is not known here.
            if not (named or targets) or any(map(ORDERS_JOBS.search, group.plan.placement.options)):
                continue
            members: Sequence[int | None] = group.members or [None]
            directory = start()
            for member in members if stage.names else members[:1]:
                values = () if member is None else stage.values[member]
                uses = [
                    (whole_path(group.plan, path, directory, values), restored(sharing, values))
                    for path, sharing in named
                ]
                uses += ((it.place(values), _TARGET_SHARING.get(it.flag, "")) for it in targets)
                own = dict[str, str]()
                for whole, sharing in uses:
                    own[whole] = sharing if own.get(whole, sharing) == sharing else ""
                yield from (FileUse(*use, place, member) for use in own.items() if "/$" not in use[0])


def clashes(uses: Iterable[tuple[int, FileUse]]) -> Iterator[tuple[int, int, str]]:
    """For jobs that may all run together: each that has a file of an earlier one, that one, and the path."""
    first = dict[str, tuple[int, str]]()
    for job, use in uses:
        other, sharing = first.setdefault(use.path, (job, use.sharing))
        if other != job and use.clashes(sharing):
            yield job, other, use.path


def clashes_in_flow(
    stages: Sequence[Stage], nodes: Sequence[Node], uses: Iterable[FileUse]
) -> Iterator[Fault]:
    """Jobs that handlers start are left to the script, since they may never run."""
    by_key, latest = {node.key: node for node in nodes}, dict[str, list[FileUse]]()
    mains = {node.stage: node for node in nodes if node.role is Role.MAIN}
    called = {node.stage for node in nodes if node.role is Role.START}
    places = {stage: place for place, stage in enumerate(mains)}

    def parents(key: str) -> tuple[str, ...]:
        return (*by_key[key].needs, *by_key[key].follows)

    def stages_before(stage: int) -> set[int]:
        keys = reachable(parents(mains[stage].key), parents)
        return {by_key[key].stage for key in keys if by_key[key].role is Role.MAIN}

    for use in sorted((it for it in uses if it.stage not in called), key=lambda it: places[it.stage]):
        rivals = [it for it in latest.setdefault(use.path, []) if use.clashes(it.sharing)]
        earlier = stages_before(use.stage) if rivals else set()
        if rival := next((it for it in rivals if it.stage not in earlier), None):
            names = " and ".join(repr(stages[it.stage].name) for it in (rival, use))
            cause = f"{names} may run together, and would share {use.path}"
            yield Fault(element="JobsFlow", cause=cause, mend="order them, or give each a name of its own")
        # Whatever follows this job follows those before it too.
        latest[use.path] = [*(it for it in latest[use.path] if it not in rivals), use]


def _named(plan: Plan) -> Iterator[tuple[Text, str]]:
    yield from ((path, "") for _, path, is_pattern in streams_of(plan) if not is_pattern)
    for each in plan.transfers:
        if each.source or each.target or each.delete:
            path = InFileSystem(each.file_system, each.name) if each.file_system else each.name
            yield path, _sharing(plan, each)


def _sharing(plan: Plan, transfer: Transfer) -> str:
    if transfer.target or not transfer.source:
        return ""
    if transfer.flag == "append":
        return "append"
    upload = next((it for it in plan.uploads if it.name == transfer.source.address), None)
    return f"fetch {digest_of(upload) if upload else transfer.source.address}"
