"""The escape hatches: options that a document or a site passes on unchecked, unless they clash."""

import re
from collections.abc import Iterable, Sequence

from ...model.plan import Note, Plan
from ...model.report import Fate
from ...model.site import Site
from ..base import Directive
from ..options import explain_clash, split_options

_OPTION = re.compile(r"(-[A-Za-z])\s*(.*)")
_SETTING = re.compile(r"[A-Za-z][\w-]*=.+", re.ASCII)
# qsub's own; the rest of the alphabet would start a job of another kind, or none.
_WITH_A_VALUE = "-a -A -c -m -M -N -p -P -q -l -W -C -e -j -J -k -o -r -R -S -u -v"
_ALONE = "-h -f -G -I -V -X -z"
# These would change the shape behind the plan's back.
_OF_THE_SHAPE = ("select", "place", "nodes", "nodect", "ncpus", "mpiprocs", "ompthreads", "host", "vnode")
# These would make more jobs than one, or one that cannot be followed.
_OF_THE_SUBMISSION = "-C -e -f -G -I -j -J -k -o -r -R -S -u -v -V -X -z"
_ATTRIBUTES = ("depend", "group_list", "umask", "tolerate_node_failures", "create_resv_from_job")
# Sites that have these demand them of every job.
_OF_ANY_JOB = ("-A", "-P", "-W group_list", "-l storage", "-l filesystems")
_ALTERNATIVES = {"-l min_walltime": "-l walltime", "-l max_walltime": "-l walltime"}
_HOW = "write options of qsub, such as -m abe or -l name=value; one with quotes must stand alone"


def is_feature(text: str) -> bool:
    """Whether it can stand in a chunk without changing the rest."""
    found = re.fullmatch(r"([A-Za-z][\w-]*)(=[\w.-]+)?", text, re.ASCII)
    return found is not None and found[1].lower() not in (*_OF_THE_SHAPE, "mem", "ngpus")


def extra_directives(plan: Plan, planned: Sequence[Directive]) -> tuple[list[Directive], list[Note]]:
    """The document's options, and those of the site's that the job does not settle itself."""
    taken = _reserved(plan.site) | _settings(planned)
    directives, refusals = [], []
    for place, text in filter(lambda each: each[1], enumerate(plan.placement.options)):
        if not (parsed := _parse(text, ("SchedulerOption",))):
            cause, mend = f"{text!r} is not an option that can be passed to PBS", _HOW
        elif clashes := _settings(parsed) & taken:
            rivals = (each for each in planned if min(clashes) in _settings([each]))
            cause, mend = explain_clash(plan, min(clashes), rivals)
        else:
            directives += parsed
            continue
        refusals.append(Note("SchedulerOption", Fate.REFUSED, cause, mend, str(place)))
    taken |= _settings(directives)
    for text in plan.site.directives:
        if fault := directive_fault(plan.site, text):
            refusals.append(Note(None, Fate.REFUSED, fault, "change the site profile"))
        else:
            directives += [each for each in _parse(text, ()) if not _settings([each]) & taken]
    return directives, refusals


def directive_fault(site: Site, text: str) -> str | None:
    """Why every job would be refused for this directive of the site's."""
    if not (parsed := _parse(text, ())):
        return f"the site's directive {text!r} is not an option that can be passed to PBS"
    if clashes := _settings(parsed) & _reserved(site):
        return f"the site's directive {text!r} has {min(clashes)}, which only the plan may set"
    return None


def carried(options: Sequence[str], *, same_queue: bool) -> list[str]:
    """Those of a job's options that say who is charged, and where it runs. None is an amount."""

    def is_carried(directive: Directive) -> bool:
        (setting,) = _settings([directive])
        is_word = directive.option == "-l" and not re.search(r"=\d", directive.value or "")
        is_word = is_word and setting.removeprefix("-l ") not in _OF_THE_SHAPE
        return setting in _OF_ANY_JOB or (same_queue and (is_word or setting == "-q"))

    return [str(each) for text in options for each in _parse(text, ()) if is_carried(each)]


def _reserved(site: Site) -> set[str]:
    # PBS refuses these beside select.
    of_chunks = ("mem", "vmem", "ngpus", "arch") if site.resource_style == "chunks" else ()
    return {*_OF_THE_SUBMISSION.split(), *(f"-l {name}" for name in (*_OF_THE_SHAPE, *of_chunks))}


def _parse(line: str, because: tuple[str, ...]) -> list[Directive]:
    """None at all if any option on the line cannot be passed on."""
    options = [_parse_option(text, because) for text in split_options(line)]
    return [each for option in options for each in option] if line.isprintable() and all(options) else []


def _parse_option(text: str, because: tuple[str, ...]) -> list[Directive]:
    """One directive for each thing that the option sets; none if it cannot be passed on."""
    if not (found := _OPTION.fullmatch(text)):
        return []
    option, value = found.groups()
    if option not in (_WITH_A_VALUE if value else _ALONE).split():
        return []
    if option not in ("-l", "-W"):
        return [Directive(option, value or None, because)]
    settings = re.split(r",\s*(?=[\w-]+\s*=)", value)
    # -W takes any attribute of a job, those that the other options set too.
    known = option == "-l" or all(setting.partition("=")[0] in _ATTRIBUTES for setting in settings)
    if not (known and all(map(_SETTING.fullmatch, settings))):
        return []
    return [Directive(option, setting, because) for setting in settings]


def _settings(directives: Iterable[Directive]) -> set[str]:
    names = {
        f"{each.option} {(each.value or '').partition('=')[0].lower()}"
        if each.option in "-l -W"
        else each.option
        for each in directives
    }
    return {_ALTERNATIVES.get(name, name) for name in names}
