"""The files that each job stages, writes or sends to, as its document tells, and which jobs would share one.

The script looks again on the node, where it also sees links, variables and directories.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..model.errors import Fault
from ..model.graph import Node, Role
from ..model.placeholders import restored
from ..planner.staging_jobs import ORDERS_JOBS
from .graph import reachable
from .paths import targets_of, whole_path
from .sharing_rule import may_share, named_files, sharing_of, target_sharing
from .stage import Stage
from .sweeps.sharing import is_inside
from .uploads import UploadDigests


@dataclass(frozen=True)
class FileUse:
    path: str
    sharing: str
    stage: int = 0
    member: int | None = None


def file_uses(stages: Sequence[Stage], start: Callable[[], str], uploads: UploadDigests) -> Iterator[FileUse]:
    """Of each job. A sweep keeps its own members apart, so its first stands for it."""
    for place, stage in enumerate(stages):
        for group in stage.groups[:1]:
            named = [
                (it.path, sharing_of(it, group.plan, uploads))
                for it in named_files(group.plan)
                if not (it.is_pattern or (stage.in_subfolders and is_inside(it.path)))
            ]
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
                uses += ((it.place(values), target_sharing(it)) for it in targets)
                own = dict[str, str]()
                for whole, sharing in uses:
                    own[whole] = sharing if own.get(whole, sharing) == sharing else ""
                yield from (FileUse(*use, place, member) for use in own.items() if "/$" not in use[0])


def clashes(uses: Iterable[tuple[int, FileUse]]) -> Iterator[tuple[int, int, str]]:
    """For jobs that may all run together: each that has a file of an earlier one, that one, and the path."""
    first = dict[str, tuple[int, str]]()
    for job, use in uses:
        other, sharing = first.setdefault(use.path, (job, use.sharing))
        if other != job and not may_share(use.sharing, sharing):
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
        rivals = [it for it in latest.setdefault(use.path, []) if not may_share(use.sharing, it.sharing)]
        earlier = stages_before(use.stage) if rivals else set()
        if rival := next((it for it in rivals if it.stage not in earlier), None):
            names = " and ".join(repr(stages[it.stage].name) for it in (rival, use))
            cause = f"{names} may run together, and would share {use.path}"
            yield Fault(element="JobsFlow", cause=cause, mend="order them, or give each a name of its own")
        # Whatever follows this job follows those before it too.
        latest[use.path] = [*(it for it in latest[use.path] if it not in rivals), use]
