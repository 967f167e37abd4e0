"""From a sweep to a plan for each group of its members, and one report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...compile.compiler import Compiler, Planned
from ...compile.sweeps.clashes import Sent, Written, shared_file, shared_target
from ...compile.sweeps.context import array_context, in_arrays, template_files
from ...compile.sweeps.grouping import Values, group_members, sweep_fault
from ...compile.sweeps.sharing import keeps_a_file, unfilled_template
from ...model.errors import MAX_FAULTS, Fault, Refused, by_line
from ...model.overrides import Overrides
from ...model.placeholders import restored
from ...model.plan import Plan
from ...model.report import Entry, Fate, Report
from ...model.sweep import Sweep
from ...model.tracking import SubmitParams


@dataclass(frozen=True)
class Batch:
    """Members that one script serves. The plan has stand-ins for their values."""

    plan: Plan
    members: Sequence[int]


@dataclass(frozen=True)
class PlannedSweep:
    sweep: Sweep
    groups: Sequence[Batch]
    in_subfolders: bool
    report: Report
    values: Values = field(default_factory=Values)

    def accepted(self) -> Sequence[Batch]:
        if self.report.faults:
            raise Refused(*self.report.faults)
        return self.groups

    def arrays(self, limit: int) -> Iterator[tuple[Batch, list[str]]]:
        """The groups, split into what the scheduler takes at once, with their members' names."""
        for group in self.accepted():
            for part in in_arrays(map(self.values.__getitem__, group.members), limit):
                members = group.members[part]
                names = [restored(group.plan.name, self.values[each]).strip() or "job" for each in members]
                yield Batch(group.plan, members), names

    def script(
        self, compiler: Compiler, batch: Batch, name: str, params: SubmitParams | None, id: str
    ) -> str:
        """`name` is for the scheduler, and `id` starts the names of any subfolders."""
        named, subfolder = replace(batch.plan, name=name), id if self.in_subfolders else None
        plan, array = array_context(self.sweep, self.values, named, batch.members, subfolder)
        return compiler.array_script(plan, array, len(batch.members), params)


def plan_sweep(
    compiler: Compiler, sweep: Sweep, overrides: Overrides, *, strict: bool, offline: bool
) -> PlannedSweep:
    source, compiler = sweep._source, compiler.asking_once()

    def plan(texts: Sequence[str]) -> Planned:
        return compiler.plan(sweep._read(texts), overrides, strict=strict, offline=offline)

    if source.faults:
        report = Report(summary="a sweep that is refused", entries=(), warnings=(), faults=())
        return PlannedSweep(sweep, (), False, _with_own(report, sweep, "", [], []))
    first = plan(sweep._texts(0)).report
    faults, warnings = _Findings(sweep, first.faults), _Findings(sweep, first.warnings)
    batches, (groups, values) = list[Batch](), group_members(sweep)
    for group in groups:
        if len(faults.all) >= MAX_FAULTS:
            break
        reports = {member: plan(sweep._texts(member)).report for member in sorted({*group.samples.values()})}
        for member, report in reports.items():
            faults.add(report.faults, member)
            warnings.add(report.warnings, member)
        if any(report.faults for report in reports.values()):
            continue
        masked = plan(group.texts)
        if masked.plan and not masked.report.faults:
            batches.append(Batch(masked.plan, group.members))
        else:
            faults.add([_not_as_data(masked.report.faults[0], values[group.members[0]])], group.members[0])
    plans, backend = [(each.plan, each.members) for each in batches], compiler.backend
    # Over ssh it takes a connection to know, and submission looks again.
    start = "/$HOME" if offline and backend.site.ssh else backend.transport.directory()
    shared, target = shared_file(values, plans, start, inside=True), shared_target(values, plans)
    outside = shared and shared_file(values, plans, start, inside=False)
    in_subfolders = bool(template_files(sweep) or shared)
    refusals = [*faults.all, *_refusals(compiler, sweep, batches, outside, target)]
    remarks = [*warnings.all]
    if in_subfolders and not outside:
        remarks += _subfolder_remarks(sweep, batches, shared)
    if target and not target.at_risk:
        cause = "members stage out to the same Target, where only one's file will stay"
        remarks.append(sweep_fault(sweep, cause, "sweep a part of the URI"))
    how = f"{len(sweep):,} members in {len(groups):,} group{'s' * (len(groups) != 1)}"
    how += ", each in a subfolder named by its id" if in_subfolders else ""
    report = replace(first, summary=f"{how}; the first: {first.summary}")
    return PlannedSweep(
        sweep, batches, in_subfolders, _with_own(report, sweep, how, refusals, remarks), values
    )


class _Findings:
    """Each is told once. One that the first member lacks names a member that has it."""

    def __init__(self, sweep: Sweep, of_the_first: Sequence[Fault]) -> None:
        self._sweep, self.all, self._seen = sweep, list(of_the_first), set(of_the_first)

    def add(self, findings: Sequence[Fault], member: int) -> None:
        for each in findings:
            if each not in self._seen:
                self._seen.add(each)
                self.all.append(replace(each, cause=f"in member {member}, {each.cause}"))


def _not_as_data(found: Fault, values: Sequence[str]) -> Fault:
    """For a document that is right only while a swept text has one value, as where it repeats a variable."""
    return replace(found, cause=f"cannot be swept as it stands: {restored(found.cause, values)}")


def _refusals(
    compiler: Compiler, sweep: Sweep, batches: Sequence[Batch], outside: Written | None, target: Sent | None
) -> Iterator[Fault]:
    if not compiler.backend.capabilities.array_size:
        yield sweep_fault(sweep, "this back end has no arrays", "submit the members one by one")
    if any(each.plan.transfer_queue for each in batches):
        cause = "a sweep cannot stage files through the site's transfer queue"
        yield sweep_fault(sweep, cause, "copy them to the cluster first, and use file: URIs")
    if outside:
        cause = f"members would overwrite each other's {outside.element} {outside.path}"
        yield sweep_fault(sweep, cause, "sweep a part of the name, or put it in the working directory")
    if target and target.at_risk:
        cause = "members stage out to the same Target and delete their files, so all but one would be lost"
        yield sweep_fault(sweep, cause, "sweep a part of the URI, or remove DeleteOnTermination")


def _subfolder_remarks(sweep: Sweep, batches: Sequence[Batch], shared: Written | None) -> Iterator[Fault]:
    what, templates = shared.path if shared else "a template file", template_files(sweep)
    cause = f"members would share {what}, so each runs in a subfolder named by its id"
    yield sweep_fault(sweep, cause, "a relative path in an Argument starts from there")
    if any(keeps_a_file(each.plan) for each in batches):
        cause = "dontOverwrite and append look in the new subfolder, and miss a file in the working directory"
        yield sweep_fault(sweep, cause, "to start from such a file, make it the Source")
    if found := next(filter(None, (unfilled_template(each.plan, templates) for each in batches)), None):
        cause = f"the {found[0]} names a {found[1]} outside the member's subfolder, which is not filled in"
        yield sweep_fault(
            sweep, cause, f"for the member's copy write just {found[1]}, with no filesystemName"
        )


def _with_own(
    report: Report, sweep: Sweep, how: str, faults: Sequence[Fault], warnings: Sequence[Fault]
) -> Report:
    """With the Sweep elements' own entries and findings."""
    source = sweep._source
    details = {"Sweep": (Fate.SCHEDULER, how), "FileSweep": (Fate.SCRIPT, "filled in for each member")}
    entries = list(report.entries)
    for each in source.elements:
        fate, detail = details.get(each.name, (Fate.SCRIPT, "each member gets its own value"))
        if each.refused or each.unused or source.faults:
            fate = Fate.REFUSED if each.refused else Fate.INFORMATIONAL if each.unused else Fate.UNCHECKED
            detail = each.refused.cause if each.refused else each.unused or "not planned"
        entries.append(Entry(element=each.name, line=each.line, value=each.value, fate=fate, detail=detail))
    return replace(
        report,
        entries=tuple(sorted(entries, key=lambda entry: entry.line or 0)),
        faults=by_line([*source.faults, *faults]),
        warnings=by_line([*source.warnings, *warnings]),
    )
