"""From the bytes of a job script to a job, or to a sweep if it is an array."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...frozen import replace
from ...model import vocabulary
from ...model.checks import checked
from ...model.columns import without_mentions
from ...model.errors import Fault, Refused
from ...model.findings import Invalid, shown
from ...model.job import Application, Job, Limits, Resources, Spmd
from ...model.log_names import symbols
from ...model.overrides import Overrides
from ...model.script import ARRAY_INDEX, OWN_TASKS, Script, array_indices, check_script
from ...model.site import Site
from ...model.source import Source
from ...model.sweep import Sweep
from ...model.table import Table
from . import grid_engine, pbs, slurm
from .body import is_shell, scheduler_calls
from .directives import MAX_DIRECTIVES, Directive, Line
from .draft import Draft, Target
from .variables import missing_variables

DIALECTS = {"slurm": slurm, "pbs": pbs, "grid-engine": grid_engine}
_UNREAD = re.compile(r"^#(BSUB|COBALT|OAR|MSUB|FLUX|flux:|PJM|MOAB|CCM)[ \t]+-", re.MULTILINE)
_RESOURCES = {
    **vocabulary.RESOURCE_RANGES,
    **vocabulary.EXTENSION_VALUES,
    **vocabulary.EXTENSION_LISTS,
    "ExclusiveExecution": "exclusive_execution",
    "HostName": "candidate_hosts",
}
_PATHS = {"Input": "input", "Output": "output", "Error": "error", "WorkingDirectory": "working_directory"}
_TASKS = {
    "NumberOfProcesses": "processes",
    "ProcessesPerHost": "processes_per_host",
    "ThreadsPerProcess": "threads",
}


def script_text(content: str | bytes) -> str:
    """The text with the line ends of Unix. Bytes that are not UTF-8 are kept as they are."""
    text = content.decode(errors="surrogateescape") if isinstance(content, bytes) else content
    return text.removeprefix("\ufeff").replace("\r\n" if "\n" in text else "\r", "\n")


def is_script(content: str | bytes) -> bool:
    """Whether a file is a job script, and not XML."""
    # Without its NULs, a script that was saved as UTF-16 is still known for one.
    text = re.sub(r"^[\s\udcfe\udcff]+", "", script_text(content[: 2**16]).replace("\0", ""))
    if text.startswith(("#!", "<")):
        return text.startswith("#!")
    return bool(first_directive(text) or _UNREAD.search(text))


def first_directive(text: str) -> Line | None:
    """The first line that a scheduler would read as a directive."""
    lines = (line for each in DIALECTS.values() for line in each.SYNTAX.lines(text) if not line.unread)
    return next((line for line in lines if line.text.strip().startswith("-")), None)


def foreign_calls(script: Script, scheduler: str) -> Iterator[Fault]:
    """A fault for each call that only the script's own scheduler could answer, with its line in the text."""
    if script.scheduler == scheduler or not is_shell(script.interpreter):
        return
    title = DIALECTS[script.scheduler].SYNTAX.title
    for call in scheduler_calls(script.text, script.scheduler):
        if obstacle := call.obstacle:
            how = "write a plain `srun PROGRAM`" if call.words[0] == "srun" else "remove it"
            mend = f"{how}, or give --ignore {call.name} if the job never gets there"
            cause = f"only {title} can run `{shown(obstacle)}`"
            yield Fault(element=call.name, line=call.line, cause=cause, mend=mend)


def read_script(
    content: str | bytes,
    file: str,
    arguments: Sequence[str] = (),
    *,
    strict: bool = False,
    ignore: Collection[str] = (),
) -> Job | Sweep:
    """Reads the script for no scheduler in particular. Its faults travel with it.

    When it is planned, `_source.reread` reads it for the scheduler that is to run it.
    """
    text = script_text(content)
    try:
        check_script(Script(text=text, scheduler="slurm"))
    except Invalid as invalid:
        raise Refused(
            Fault(file=file, line=1, element="Script", cause=invalid.cause, mend=invalid.mend)
        ) from None
    folder = str(Path(file).absolute().parent)
    return _ScriptFile(text, file, folder, tuple(arguments), strict, tuple(ignore)).read(Target())


def as_array(job: Job, source: Source | None = None) -> Sweep:
    """A member for each index of the array of the job's script."""
    array = job.application.script and job.application.script.array
    indices, job = array_indices(array or ""), without_mentions(job)
    environment = {**job.application.environment, ARRAY_INDEX: "{index}"}
    job = checked(replace(job, application=replace(job.application, environment=environment)), source)
    return Sweep(job, indices if isinstance(indices, range) else Table({"index": tuple(map(str, indices))}))


@dataclass(frozen=True)
class _ScriptFile:
    text: str
    file: str
    folder: str
    arguments: tuple[str, ...]
    strict: bool
    ignored: tuple[str, ...]

    def reread(self, scheduler: str | None, site: Site, overrides: Overrides) -> Job | Sweep:
        return self.read(Target(scheduler=scheduler, site=site, overrides=overrides))

    def read(self, target: Target) -> Job | Sweep:
        """Of several schedulers' directives the target's count, or else the first that have no fault."""
        lines = {name: list(each.SYNTAX.lines(self.text)) for name, each in DIALECTS.items()}
        self._check_count(sum(map(len, lines.values())))
        present = [name for name in lines if any(not each.unread for each in lines[name])]
        if not present and (other := _UNREAD.search(self.text)):
            line, mend = self.text.count("\n", 0, other.start()) + 1, "write them as #SBATCH or #PBS lines"
            raise Refused(
                Fault(file=self.file, line=line, cause=f"#{other[1]} directives are not read", mend=mend)
            )
        if target.scheduler and target.scheduler in (present or DIALECTS):
            present = [target.scheduler]
        drafts = {name: self._draft(name, lines, target) for name in present or ["slurm"]}
        scheduler = next((name for name, draft in drafts.items() if not draft.faults), next(iter(drafts)))
        result = self._job(drafts[scheduler], scheduler)
        object.__setattr__(result, "_source", replace(result._source or Source(), reread=self.reread))
        return result

    def _check_count(self, directives: int) -> None:
        if directives > MAX_DIRECTIVES:
            cause = f"the script has more directives than the limit of {MAX_DIRECTIVES:,}"
            raise Refused(Fault(file=self.file, line=1, cause=cause))

    def _draft(self, scheduler: str, lines: dict[str, list[Line]], target: Target) -> Draft:
        syntax = DIALECTS[scheduler].SYNTAX
        draft = Draft(self.text, self.file, syntax.title, is_own=target.scheduler == scheduler, target=target)
        directives: list[Directive] = []
        for name, each in ((owner, line) for owner in lines for line in lines[owner]):
            whole = Directive("", each.text.strip(), each.number, DIALECTS[name].SYNTAX.marker)
            if name != scheduler and any(not line.unread for line in lines[scheduler]):
                draft.unused(whole, f"the script's directives for {syntax.title} are read in its place")
            elif each.unread:
                draft.unused(whole, each.unread, warn=True)
            else:
                with draft.reading(whole):
                    directives += syntax.directives(each)
                self._check_count(len(directives))
        DIALECTS[scheduler].read(draft, directives, self.ignored)
        return draft

    def _job(self, draft: Draft, scheduler: str) -> Job | Sweep:
        array = None
        if draft.array:
            with draft.reading(draft.array):
                array = draft.array.text if array_indices(draft.array.text) else None
                draft.row(draft.array, "Environment", ARRAY_INDEX)
        script = Script(text=self.text, scheduler=scheduler, shell=draft.shell, array=array)
        for fault in foreign_calls(script, draft.target.scheduler or scheduler):
            if fault.element not in self.ignored:
                call = Directive("", "", fault.line or 1, fault.element or "")
                draft.refuse(call, fault.cause, fault.mend)
        if not draft.keeps_options:
            _check_variables(draft, script, self.ignored)
        draft.row(Directive("", " ".join(script.interpreter), 1, "#!"), "Script")
        if array and not draft.appends:
            _separate_logs(draft)
        job = self._as_asked(draft, script)
        faults, warnings = (
            (draft.faults + draft.warnings, []) if self.strict else (draft.faults, draft.warnings)
        )
        sections = (("JobDefinition", 1), ("Script", 1))
        source = Source(self.file, tuple(draft.rows), tuple(warnings), tuple(faults), sections, self.folder)
        job = checked(job, source)
        return as_array(job, source) if array and not (job._source and job._source.faults) else job

    def _as_asked(self, draft: Draft, script: Script) -> Job:
        given: dict[str, Any] = draft.values | draft.lists

        def fields(names: dict[str, str]) -> dict[str, Any]:
            return {name: given[element] for element, name in names.items() if element in given}

        application = Application(
            script=script,
            arguments=self.arguments,
            environment=draft.environment,
            **fields(_PATHS),
            output_pattern=True,
            error_pattern=True,
            append_output=draft.appends,
            limits=Limits(**fields(vocabulary.LIMITS)),
            spmd=Spmd(variation=OWN_TASKS, **fields(_TASKS)) if fields(_TASKS) else None,
        )
        return Job(
            name=given.get("JobName") or posixpath.basename(self.file).strip("<>"),
            projects=[given["JobProject"]] if "JobProject" in given else [],
            application=application,
            resources=Resources(**fields(_RESOURCES)),
        )


def _check_variables(draft: Draft, script: Script, ignored: Collection[str]) -> None:
    """An empty variable changes a command, as in `rm -r $PBS_SCRATCH/*`. In a message it does no harm."""
    known = [*ignored, *draft.environment, *draft.lists["InheritedVariable"]]
    for name, line, is_printed in missing_variables(script, known):
        mend = f"give it a default, as in ${{{shown(name)}:-VALUE}}, or give --ignore {shown(name)}"
        say = draft.warn if is_printed else draft.refuse
        say(Directive("", "", line, name), f"only {draft.title} sets this variable", mend)


def _separate_logs(draft: Draft) -> None:
    """Gives each member of an array its own log, where all would overwrite one."""
    for element in ("Output", "Error"):
        log = draft.values[element]
        if isinstance(log, str) and not (log.startswith("/dev/") or symbols(log) & {"j", "a"}):
            draft.values[element] = own = "{}_%a{}".format(*posixpath.splitext(log))
            for row in [row for row in draft.rows if row.name == element][-1:]:
                cause = f"the members would overwrite each other's log, so each gets its own, {own}"
                draft.warn(Directive("", "", row.line or 1, row.written or element), cause)
