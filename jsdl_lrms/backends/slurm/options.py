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
    --array --wrap --wait --test-only --parsable --quiet --help --usage --version --uid --gid
    --chdir --input --output --error --open-mode --export --export-file --get-user-env --requeue --no-requeue
"""
_OF_THE_LAUNCH = "--mpi --multi-prog --jobid --chdir --export --nodelist --exclude --relative --test-only"
# No element stands for these.
_NEEDED = {"--open-mode", "--wait", "--test-only", "--parsable", "--quiet", "--help", "--usage", "--version"}
_LISTS = {"--gres", "--licenses", "--exclude"}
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


def with_extra_directives(
    plan: Plan, planned: Sequence[Directive]
) -> tuple[tuple[Directive, ...], list[Note]]:
    """Add the document's options, and those of the site's that the job does not settle itself."""
    if not (plan.placement.options or plan.site.directives):
        return tuple(planned), []
    # A site may demand a comment of its own, and the job's folder names the job too.
    tag = [each for each in planned if each.option == "--comment"]
    planned = [each for each in planned if each not in tag]
    directives, notes = planned, []
    reserved = _RESERVED | ({"--exclusive"} if "ExclusiveExecution" in plan.elements else set())
    reserved |= {"--comment"} if plan.site.remote_home else set()
    taken = reserved | {each.option for each in planned}
    for place, text in enumerate(plan.placement.options):
        if not (parsed := parse_options(text, ("SchedulerOption",))):
            cause = f"{text!r} is not one long option, or several without quotes"
            mend = "write --name or --name=value"
        elif clash := _first_clash(parsed, _NEEDED | (reserved & {"--comment"})):
            cause, mend = f"with {clash}, the job could not be followed", "remove it"
        elif plan.has_own_script and not _first_clash(
            parsed, {*_OF_THE_SUBMISSION.split(), "--dependency"} & taken
        ):
            # No launcher of ours depends on the shape, and sbatch judges the rest as it would without us.
            directives = [*directives, *parsed]
            continue
        elif clash := _first_clash(parsed, reserved) or _first_rival(parsed, planned):
            rivals = (each for each in planned if clash in _with_alternatives({each.option}))
            cause, mend = explain_clash(plan, clash, rivals)
        else:
            directives = _joined(directives, parsed)
            continue
        notes.append(Note("SchedulerOption", Fate.REFUSED, cause, mend, str(place)))
    settled = tuple(directives)
    for text in plan.site.directives:
        if fault := directive_fault(plan.site, text):
            notes.append(Note(None, Fate.REFUSED, fault, "change the site profile"))
            continue
        for each in parse_options(text):
            if clash := _first_clash([each], reserved) or _first_rival([each], settled):
                detail = f"the site's directive {each} is left out, since the job settles {clash} itself"
                notes.append(Note(None, None, detail, warn=True))
            else:
                directives = _joined(directives, [each])
    return (*directives, *(() if _first_clash(directives, {"--comment"}) else tag)), notes


def _first_rival(added: Sequence[Directive], present: Sequence[Directive]) -> str | None:
    """Return an option among `added` that would overrule one that is present."""
    for each in added:
        for other in present:
            if each.option == other.option in _LISTS:
                clash = each.option if _items(each) & _items(other) else None
            elif "--gres" in (each.option, other.option):
                gres = each if each.option == "--gres" else other
                clash = (
                    _clash(each.option, _with_alternatives({other.option})) if "gpu" in _items(gres) else None
                )
            else:
                clash = _clash(each.option, _with_alternatives({other.option}))
            if clash:
                return clash
    return None


def _items(directive: Directive) -> set[str]:
    """Return the names of the resources in a list. Hosts to exclude never contradict each other."""
    items = (directive.value or "").split(",") if directive.option != "--exclude" else ()
    return {item.removeprefix("gres/").removeprefix("gres:").partition(":")[0] for item in items}


def _joined(present: Sequence[Directive], added: Sequence[Directive]) -> list[Directive]:
    """sbatch heeds only the last of a repeated option, so lists are made one."""
    joined = list(present)
    for each in added:
        same = next((other for other in joined if other.option == each.option in _LISTS), None)
        if same and not _items(same) & _items(each):
            joined.remove(same)
            each = Directive(each.option, f"{same.value},{each.value}", (*same.because, *each.because))
        joined.append(each)
    return joined


def carried_options(options: Sequence[str], *, same_queue: bool) -> list[str]:
    """Return those that a site may demand of every job, or of every job in one partition."""
    carried = {"--account", "--comment", "--wckey", "--clusters", "--cluster"}
    carried |= {"--partition", "--qos", "--reservation"} if same_queue else set()
    return [str(each) for text in options for each in parse_options(text) if each.option in carried]


def directive_fault(site: Site, text: str) -> str | None:
    """Why every job would be refused for this directive of the site's."""
    if not (parsed := parse_options(text)):
        return f"the site's directive {text!r} is not a long option"
    if clash := _first_clash(parsed, _RESERVED | ({"--comment"} if site.remote_home else set())):
        instead = "; count_nodes = true gives every job one" if clash == "--nodes" else ""
        return f"the site's directive {text!r} has {clash}, which only the plan may set{instead}"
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


def parse_options(line: str, because: tuple[str, ...] = ()) -> list[Directive]:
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
