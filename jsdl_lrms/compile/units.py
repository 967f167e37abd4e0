"""From a planned submission to its record: the units, with their tags and folders."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec.structs import asdict

from ..frozen import replace
from ..model.asked import Asked
from ..model.cluster import Capabilities
from ..model.errors import refusal
from ..model.flow_order import flow_name
from ..model.graph import TRANSFERS, Node, Role
from ..model.plan import Plan
from ..model.script import array_indices
from ..model.tracking import NativeId
from ..sites.access import access_of
from ..store.record import Key, Origin, Outside, Record, Sizes, StartLimits, Unit
from .digest import VERSION
from .graph import Waits, main_key
from .stage import Group, Stage
from .submission import PlannedSubmission
from .submitted import submitted_texts


@dataclass(frozen=True, kw_only=True)
class Predecessor:
    """A unit of another submission, or one member of it, that has not ended yet."""

    outside: Outside
    # Whether it must finish, or only end.
    must_pass: bool
    # The scheduler's ids to wait for, and whether their success is its own.
    natives: tuple[NativeId, ...]
    is_exact: bool
    # Whether a copy that is not among them may yet be the one that runs.
    has_duplicates: bool
    # Whether the scheduler may remove it, and with it what waits for its mere end.
    may_be_removed: bool
    # Where the record is or, for `members`, the folders that hold theirs.
    folder: str
    members: int | None = None
    # The members that had finished, and been cleaned, by then.
    cleaned: tuple[int, ...] = ()
    # Its unit's folder, which is gone once the submission has been cleaned.
    cleaned_with: str
    # Whether its records are in the logs of workers, which are in that folder.
    in_workers: bool = False


def make_record(
    planned: PlannedSubmission,
    id: str,
    job_folders: str,
    outside: Mapping[str, Predecessor],
    *,
    offline: bool,
) -> Record:
    """`outside` is what it waits for in other submissions, by key."""
    waits = Waits(
        needs=tuple(key for key, it in outside.items() if it.must_pass),
        follows=tuple(key for key, it in outside.items() if not (it.must_pass or it.may_be_removed)),
        watches=tuple(key for key, it in outside.items() if it.may_be_removed and not it.must_pass),
    )
    limit = _array_limit(planned, offline)
    groups, nodes = planned.graph(limit, waits)
    layout = _Layout(planned, id, f"{job_folders}/{id}", groups, limit)
    folders = {node.key: layout.place(node)[1] for node in nodes} | {
        key: it.folder for key, it in outside.items()
    }
    keys = _keys(planned, id)
    return Record(
        id=id,
        created=layout.created,
        access=access_of(planned.compiler.backend.site),
        folder=layout.folder,
        units=tuple(layout.unit(node, folders) for node in nodes),
        # A batch is never sent again, since whoever repeats one of its keys has not asked for the other jobs.
        atomic=bool(
            planned.flow or outside or any(it.parents for it in nodes) or (planned.is_batch and keys)
        ),
        is_batch=planned.is_batch,
        keys=keys,
        scope=planned.request.scope,
        origin=_origin(planned),
        outline=planned.outline if planned.flow else None,
        outside={key: each.outside for key, each in outside.items()},
        parameters=tuple(stage.sweep._public if stage.sweep else None for stage in planned.stages),
        submitted=() if offline else tuple(submitted_texts(planned)),
    )


class _Layout:
    def __init__(
        self, planned: PlannedSubmission, id: str, folder: str, groups: list[Group], limit: int
    ) -> None:
        self._limit = limit
        self._planned, self._id, self.folder, self.created = planned, id, folder, datetime.now(UTC)
        self._groups = {main_key(place): group for place, group in enumerate(groups)}
        # A job that is alone has the submission's id and folder.
        self._is_lone = not planned.flow and groups[0].members is None
        verbs = ("terminate", "complete", "restart")
        rules = (rule for group in groups for rule in group.plan.rules)
        self._ordered = {each.job for rule in rules for each in rule.handlers if each.verb in verbs}

    def place(self, node: Node) -> tuple[str, str]:
        """Returns the node's tag and folder. A folder is named by its tag, which accounting thus keeps."""
        if node.is_control:
            return self._id + node.key, f"{self.folder}/{self._id}{node.key}"
        tag = self._id if self._is_lone else f"{self._id}{node.main}"
        folder = self.folder if self._is_lone else f"{self.folder}/{tag}"
        return (tag + node.role, f"{folder}/{tag}{node.role}") if node.role in TRANSFERS else (tag, folder)

    def unit(self, node: Node, folders: Mapping[str, str]) -> Unit:
        tag, folder = self.place(node)
        if node.is_control:
            return Unit(**asdict(node), tag=tag, folder=folder, name="a control job")
        stage, group = self._planned.stages[node.stage], self._groups[node.main or ""]
        plan, members = group.plan, None if group.members is None else tuple(group.members)
        names = [stage.name_of(plan, member) for member in members] if members else [plan.name]
        uploads = next((it.uploads for it in plan.transfer_jobs if it.side == node.role), plan.uploads)
        unit = Unit(
            **asdict(node),
            tag=tag,
            folder=folder,
            name=names[0],
            members=members,
            indices=self._indices(stage, members) if members and not group.workers else None,
            max_running=group.max_running,
            workers=group.workers,
            has_credentials=any(upload.secret for upload in uploads),
            overwrites=any(each.target and each.flag == "overwrite" for each in plan.transfers),
        )
        if node.role is not Role.MAIN:
            return unit
        number = self._planned.request.selection.number_of(node.stage)
        is_supervised = plan.supervised or flow_name(stage.name) in self._ordered
        return replace(
            unit,
            job=f"{self._id}.{number}" if self._planned.flow else self._id,
            names=tuple(names) if len(set(names)) > 1 else None,
            asked=Asked.of(plan),
            rerunnable=plan.placement.rerunnable and not group.workers,
            sizes=_sizes(plan, self._planned.compiler.backend.capabilities),
            limits=self._limits(plan, [folders[key] for key in node.parents]) if is_supervised else None,
        )

    def _indices(self, stage: Stage, members: tuple[int, ...]) -> tuple[int, ...] | None:
        """Those of a job script's own array, where the scheduler can take them."""
        script = stage.job.application.script
        own = array_indices(script.array) if script and script.array else ()
        if not (stage.sweep and len(own) == len(stage.sweep)):
            return None
        indices = tuple(own[member] for member in members)
        return indices if self._planned.compiler.backend.takes_indices(indices, self._limit) else None

    def _limits(self, plan: Plan, predecessors: list[str]) -> StartLimits:
        return StartLimits(
            waiting=plan.timing.waiting,
            last_second=plan.timing.last_second(self.created),
            predecessors=tuple(predecessors) if plan.timing.waiting else (),
            events=plan.outside_events,
            acts_when_late=plan.acts_when_late,
        )


def _origin(planned: PlannedSubmission) -> Origin:
    source, directory = None if planned.is_batch else planned.request.job._source, None
    # It may have been removed.
    with suppress(OSError):
        directory = os.getcwd()  # noqa: PTH109
    file = source and source.file and source.folder and f"{source.folder}/{source.file.rpartition('/')[2]}"
    return Origin(host=os.uname().nodename, directory=directory, file=file or None)


def _keys(planned: PlannedSubmission, id: str) -> tuple[Key, ...]:
    return tuple(
        Key(
            name=request.key,
            id=f"{id}.{number}" if planned.is_batch else id,
            digest=request.digest,
            uploads=planned.uploads.whole,
            version=VERSION,
        )
        for number, request in enumerate(planned.requests)
        if request.key
    )


def _array_limit(planned: PlannedSubmission, offline: bool) -> int:
    backend = planned.compiler.backend
    if planned.is_batch or not any(stage.has_members for stage in planned.stages):
        # A batch has been split already.
        return len(planned.requests)
    limit = backend.site.max_array_size or (
        backend.capabilities.array_size if offline else backend.array_limit()
    )
    if not limit:
        raise refusal("the scheduler allows no arrays", "submit the members one by one")
    return limit


def _sizes(plan: Plan, can: Capabilities) -> Sizes | None:
    shape, launch = plan.shape, plan.launch
    if not (shape.nodes and shape.moldable and shape.per_node):
        return None
    # mpiexec ends the job when it loses a host. Independent copies, and a scheduler's own starter, go on.
    goes_on = all(it.pmi == "none" or (it.pmi and can.starts_processes) for it in launch.launchers.values())
    return Sizes(
        nodes=shape.nodes,
        processes=shape.processes,
        per_node=shape.per_node,
        malleable=launch.malleable_processes and goes_on,
        signal=launch.resize_signal,
    )
