"""From a sweep to a plan for each group of its members, and one report."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePosixPath

from ..backends.base import Backend
from ..frozen import replace
from ..model.errors import MAX_FAULTS, Fault, JsdlError, Refused, by_line
from ..model.overrides import Overrides
from ..model.placeholders import restored
from ..model.report import Entry, Fate, Report
from ..model.sweep import Sweep
from .compiler import Compiler, Planned
from .paths import FRESH_DIRECTORY, whole_path
from .request import SubmitRequest
from .sharing_rule import NamedFile
from .stage import Group, Stage
from .sweeps.clashes import share_a_target, shared_file
from .sweeps.context import template_files
from .sweeps.grouping import Values, extremes, group_members, sweep_fault
from .sweeps.sharing import paths_in_arguments, unfilled_templates

_THOSE_THAT_EXIST = 'while IFS= read -r path; do [ ! -e "$path" ] || printf "%s\\n" "$path"; done'
# Fewer are all planned in a moment, and so all their faults are told at once.
_MANY_GROUPS = 100
_NAME_THE_COPY = "for the member's copy write just {}, with no filesystemName"


def plan_sweep(
    compiler: Compiler, sweep: Sweep, overrides: Overrides, request: SubmitRequest, *, offline: bool
) -> Stage:
    """Plans each group of members that differ only in data, and checks the members that stand out."""
    compiler = compiler.asking_once()

    def plan(texts: Sequence[str]) -> Planned:
        return compiler.plan(sweep._read(texts), overrides, strict=request.strict, offline=offline)

    def refused(faults: Sequence[Fault]) -> Stage:
        report = Report(summary="a sweep that is refused", entries=(), warnings=(), faults=())
        return Stage(job=sweep[0], sweep=sweep, report=_with_own(report, sweep, "", faults, []))

    if sweep._source.faults:
        return refused(())
    try:
        found, values = group_members(sweep)
    except Refused as error:
        return refused(error.faults)
    first = plan(sweep._texts(0))
    faults, warnings = _Findings(first.report.faults), _Findings(first.report.warnings)
    # A bad value is to be found before the groups that come ahead of it are planned. It is most often the
    # least or the greatest; and else reading, which is much quicker than planning, mostly finds it.
    is_large = len(found) > _MANY_GROUPS
    for member in extremes(found) if is_large else ():
        faults.add(plan(sweep._texts(member)).report.faults, member)
    unchecked = [] if is_large and faults.all else found
    for member in (member for group in unchecked[1:] for member in group.samples.values()):
        if len(faults.all) < MAX_FAULTS and (source := sweep[member]._source):
            faults.add(source.faults, member)
    groups = list[Group]()
    for group in () if len(faults.all) > len(first.report.faults) else unchecked:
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
            groups.append(Group(masked.plan, group.members))
        else:
            faults.add([_not_as_data(masked.report.faults[0], values[group.members[0]])], group.members[0])

    plans, backend = [(each.plan, each.members or ()) for each in groups], compiler.backend
    # Over ssh it takes a connection to know, and submission looks again.
    start = request.directory or ("/$HOME" if offline and backend.site.ssh else backend.transport.directory())
    shared, target = shared_file(values, plans, start, inside=True), share_a_target(values, plans)
    outside = shared and shared_file(values, plans, start, inside=False)
    in_subfolders = bool(template_files(sweep) or shared)
    refusals = [*faults.all, *_refusals(compiler, sweep, outside, target)]
    remarks = [*warnings.all]
    if in_subfolders and not outside:
        remarks += _subfolder_remarks(sweep, groups, shared)
        refusals += islice(_unfilled(sweep, groups, start), 1)
        refusals += islice(_missed_inputs(sweep, groups, values, request, backend, start), 1)
    how = f"{len(sweep):,} members in {len(found):,} group{'s' * (len(found) != 1)}"
    how += ", each in a subfolder named by its id" if in_subfolders else ""
    report = replace(first.report, summary=f"{how}; the first: {first.report.summary}")
    return Stage(
        job=first.job,
        sweep=sweep,
        report=_with_own(report, sweep, how, refusals, remarks),
        groups=groups,
        values=values,
        in_subfolders=in_subfolders,
    )


class _Findings:
    """Each is told once. One that the first member lacks names a member that has it."""

    def __init__(self, of_the_first: Sequence[Fault]) -> None:
        self.all, self._seen = list(of_the_first), set(of_the_first)

    def add(self, findings: Sequence[Fault], member: int) -> None:
        for each in findings:
            if each not in self._seen:
                self._seen.add(each)
                self.all.append(replace(each, cause=f"in member {member}, {each.cause}"))


def _not_as_data(found: Fault, values: Sequence[str]) -> Fault:
    """For a document that is right only while a swept text has one value, as where it repeats a variable."""
    return replace(found, cause=f"cannot be swept as it stands: {restored(found.cause, values)}")


def _refusals(compiler: Compiler, sweep: Sweep, outside: NamedFile | None, target: bool) -> Iterator[Fault]:
    if not compiler.backend.capabilities.array_size:
        yield sweep_fault(sweep, "this back end has no arrays", "submit the members one by one")
    if outside:
        cause = f"members would overwrite each other's {outside.element} {outside.path}"
        yield sweep_fault(sweep, cause, "sweep a part of the name, or put it in the working directory")
    if target:
        cause = "members stage out to the same Target, where only one's file would stay"
        yield sweep_fault(sweep, cause, "sweep a part of the URI, or use the CreationFlag append")


def _subfolder_remarks(sweep: Sweep, groups: Sequence[Group], shared: NamedFile | None) -> Iterator[Fault]:
    what, templates = shared.path if shared else "a template file", template_files(sweep)
    cause = f"members would share {what}, so each runs in a subfolder named by its id"
    yield sweep_fault(sweep, cause, "a relative path in an Argument starts from there")
    if found := next((it for each in groups for it in unfilled_templates(each.plan, templates)), None):
        element, _, template = found
        cause = f"the {element} names a {template} outside the member's subfolder, which is not filled in"
        yield sweep_fault(sweep, cause, _NAME_THE_COPY.format(template))


def _unfilled(sweep: Sweep, groups: Sequence[Group], start: str) -> Iterator[Fault]:
    """For a whole path that surely leads to the template itself, with which all members would do the same."""
    for plan in (group.plan for group in groups):
        for element, path, template in unfilled_templates(plan, template_files(sweep)):
            if whole_path(plan, path, start) == whole_path(plan, template, start):
                cause = f"the {element} names the template {template} itself, and not the member's copy"
                yield sweep_fault(sweep, cause, _NAME_THE_COPY.format(template))


def _missed_inputs(
    sweep: Sweep,
    groups: Sequence[Group],
    values: Values,
    request: SubmitRequest,
    backend: Backend,
    start: str,
) -> Iterator[Fault]:
    """For what an Argument names in the working directory, and a subfolder would hide."""
    workspace, words = request.workspace, dict[str, str]()
    for group in groups:
        own = values[(group.members or [0])[0]]
        for word in paths_in_arguments(group.plan, own, template_files(sweep)):
            words.setdefault(whole_path(group.plan, word, FRESH_DIRECTORY if workspace else start, own), word)
    there = _existing(backend, [path for path in words if "/$" not in path])
    for name in workspace.files if workspace else ():
        uploaded = PurePosixPath(FRESH_DIRECTORY, name)
        there.update(map(str, (uploaded, *uploaded.parents)))
    for word in (word for path, word in words.items() if path in there):
        cause = f"each member runs in a subfolder, where its Argument would not find {word}"
        mend = f"write ../{word} or its whole path, stage it in, or sweep the files' names"
        yield sweep_fault(sweep, cause, mend)


def _existing(backend: Backend, paths: Sequence[str]) -> set[str]:
    try:
        reply = paths and backend.run("sh", "-c", _THOSE_THAT_EXIST, stdin="\n".join(paths) + "\n")
    except JsdlError:
        return set()
    return set(reply.stdout.split("\n") if reply else ())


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
