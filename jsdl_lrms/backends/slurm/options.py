"""The escape hatches: options that a document or a site passes on unchecked, unless they clash."""

import re
from collections.abc import Collection, Iterator, Sequence

from ...model.plan import Note, Plan
from ...model.report import Fate
from ...model.site import Site
from ..base import Directive
from ..options import explain_clash, split_options

_LONG_OPTION = re.compile(r"(--[a-z][a-z0-9-]*)(?:[= ]\s*(.*))?")
# These would change the shape or the limits behind the plan's back.
_OF_THE_SHAPE = """
    --nodes --ntasks --ntasks-per-node --tasks-per-node --ntasks-per-core --ntasks-per-socket --ntasks-per-gpu
    --cpus-per-task --cpus-per-gpu --mincpus --overcommit --threads-per-core --hint --extra-node-info
    --nodefile --tres-per-task --use-min-nodes
"""
# These would make more jobs than one, or one that cannot be followed.
_OF_THE_SUBMISSION = """
    --array --wrap --wait --test-only --parsable --quiet --help --usage --version --uid --gid --comment
    --chdir --input --output --error --open-mode --export --export-file --get-user-env --requeue --no-requeue
"""
_OF_THE_LAUNCH = "--mpi --multi-prog --jobid --chdir --export --nodelist --exclude --relative --test-only"
_RESERVED = {*_OF_THE_SHAPE.split(), *_OF_THE_SUBMISSION.split()}
_ALTERNATIVES = (
    {"--mem", "--mem-per-cpu", "--mem-per-gpu"},
    {"--gres", "--gpus", "--gpus-per-node", "--gpus-per-socket", "--gpus-per-task"},
    {"--nodelist", "--exclude"},
    {"--exclusive", "--oversubscribe"},
    {"--time", "--time-min"},
)
# Whole options that are also the start of another.
_COMPLETE = {"--exclusive", "--gres", "--gpus", "--mem", "--time", "--core", "--cpu-bind", "--tmp"}


def extra_directives(plan: Plan, planned: Sequence[Directive]) -> tuple[list[Directive], list[Note]]:
    """The document's options, and those of the site's that the job does not settle itself."""
    taken = _RESERVED | _with_alternatives({directive.option for directive in planned})
    taken |= {"--exclusive"} if "ExclusiveExecution" in plan.elements else set()
    directives, refusals = [], []
    for place, text in enumerate(plan.placement.options):
        if not (parsed := _parse(text, ("SchedulerOption",))):
            cause = f"{text!r} is not one long option, or several without quotes"
            mend = "write --name or --name=value"
        elif clash := _first_clash(parsed, taken):
            rivals = (each for each in planned if clash in _with_alternatives({each.option}))
            cause, mend = explain_clash(plan, clash, rivals)
        else:
            directives += parsed
            continue
        refusals.append(Note("SchedulerOption", Fate.REFUSED, cause, mend, str(place)))
    taken |= _with_alternatives({directive.option for directive in directives})
    for text in plan.site.directives:
        if fault := directive_fault(plan.site, text):
            refusals.append(Note(None, Fate.REFUSED, fault, "change the site profile"))
        else:
            directives += [each for each in _parse(text, ()) if not _clash(each.option, taken)]
    return directives, refusals


def directive_fault(site: Site, text: str) -> str | None:
    """Why every job would be refused for this directive of the site's."""
    if not (parsed := _parse(text, ())):
        return f"the site's directive {text!r} is not a long option"
    if clash := _first_clash(parsed, _RESERVED):
        return f"the site's directive {text!r} has {clash}, which only the plan may set"
    return None


def refused_launcher_options(plan: Plan) -> Iterator[Note]:
    if not any(launcher.pmi for launcher in plan.launch.launchers.values()):
        return
    taken = {*_OF_THE_SHAPE.split(), *_OF_THE_LAUNCH.split(), "--help", "--usage", "--version"}
    taken |= {"--cpu-bind"} if plan.launch.binding else set()
    taken |= {"--gpus-per-task"} if plan.amounts.gpus_per_process else set()
    taken |= {"--distribution"} if plan.shape.has_remainder or plan.shape.actual == "processes" else set()
    for place, text in enumerate(plan.launch.options):
        # A value in a word of its own would leave srun free to take the next word for the program.
        if not re.fullmatch(r"--[a-z][a-z0-9-]*(=.*)?", text):
            cause, mend = f"{text!r} is not one long option", "write --name or --name=value"
        elif clash := _clash(text.partition("=")[0], taken):
            cause, mend = f"{clash} clashes with what the plan sets", "say it with the JSDL element"
        else:
            continue
        yield Note("LauncherOption", Fate.REFUSED, cause, mend, str(place))


def _parse(line: str, because: tuple[str, ...]) -> list[Directive]:
    """None at all if any option on the line is not a long one."""
    options = [_LONG_OPTION.fullmatch(text) for text in split_options(line)]
    directives = [Directive(found[1], found[2], because) for found in options if found]
    return directives if all(options) and "\n" not in line else []


def _first_clash(directives: Sequence[Directive], taken: Collection[str]) -> str | None:
    return next(filter(None, (_clash(each.option, taken) for each in directives)), None)


def _with_alternatives(options: set[str]) -> set[str]:
    return options.union(*(group for group in _ALTERNATIVES if group & options))


def _clash(option: str, taken: Collection[str]) -> str | None:
    # Slurm takes any unambiguous start of an option's name.
    if option in taken or option in _COMPLETE:
        return option if option in taken else None
    return next((other for other in sorted(taken) if other.startswith(option)), None)
