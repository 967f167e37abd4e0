"""A job, a sweep or a batch of like jobs, once it is planned."""

import unicodedata
from collections.abc import Iterator, Sequence

from ..cached import cached
from ..frozen import Frozen, field, replace
from ..model.job import Job
from ..model.placeholders import restored
from ..model.plan import Plan
from ..model.report import Report
from ..model.sweep import Sweep
from ..model.workers import Workers
from .sweeps.context import in_arrays
from .sweeps.grouping import Values


class Group(Frozen):
    """A job, or the members that one script serves. Their plan has placeholders for their values."""

    plan: Plan
    members: Sequence[int] | None = None
    # For an array under a throttle: its share, and how many arrays earlier the one is that must end first.
    max_running: int | None = None
    behind: int = 0
    workers: Workers | None = None


class Stage(Frozen, kw_only=True, dict=True):
    """One with faults in its report may lack groups."""

    # The job or, as an example of them all, the first member.
    job: Job
    report: Report
    groups: Sequence[Group] = ()
    # As a flow knows it.
    name: str = ""
    sweep: Sweep | None = None
    # By member. A batch's have their own names.
    values: Values = field(default_factory=Values)
    names: Sequence[str] = ()
    in_subfolders: bool = False

    @property
    def has_members(self) -> bool:
        return self.sweep is not None or bool(self.names)

    def with_only(self, members: Sequence[int]) -> "Stage":
        """The stage with these of its members, under their own numbers. With none, it has all."""
        if not (wanted := set(members)):
            return self
        groups = (
            replace(each, members=[it for it in each.members or () if it in wanted]) for each in self.groups
        )
        return replace(self, groups=[each for each in groups if each.members])

    def split(self, limit: int) -> Iterator[Group]:
        """The groups, in parts that the scheduler takes at once."""
        for group in self.groups:
            if group.members is None or group.workers:
                yield group
                continue
            for part in in_arrays(map(self.values.__getitem__, group.members), limit):
                yield replace(group, members=group.members[part])

    def plan_of(self, members: Sequence[int] | None) -> Plan:
        """The plan of the job, or of the group that these members are in."""
        return self._plans[members[0]] if members else self.groups[0].plan

    def name_of(self, plan: Plan, member: int) -> str:
        if self.names:
            return unicodedata.normalize("NFC", self.names[member])
        return restored(plan.name, self.values[member]).strip() or "job"

    @cached
    def _plans(self) -> list[Plan]:
        """By member."""
        plans = [self.groups[0].plan] * (1 + max(max(group.members or [0]) for group in self.groups))
        for group in self.groups[1:]:
            for member in group.members or ():
                plans[member] = group.plan
        return plans
