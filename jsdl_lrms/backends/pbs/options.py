"""The escape hatches: options that a document or a site passes on unchecked, unless they clash."""

import re
from collections.abc import Iterable, Sequence

from ...model.plan import Note, Plan
from ...model.report import Fate
from ..base import Directive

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
_ALTERNATIVES = {"-l min_walltime": "-l walltime", "-l max_walltime": "-l walltime"}
_HOW = "write one option of qsub, such as -m abe or -l name=value"


def is_feature(text: str) -> bool:
    """Whether it can stand in a chunk without changing the rest."""
    found = re.fullmatch(r"([A-Za-z][\w-]*)(=[\w.-]+)?", text, re.ASCII)
    return found is not None and found[1].lower() not in (*_OF_THE_SHAPE, "mem", "ngpus")


def extra_directives(plan: Plan, planned: Sequence[Directive]) -> tuple[list[Directive], list[Note]]:
    """The document's options, and those of the site's that the job does not settle itself."""
    always = {*_OF_THE_SUBMISSION.split(), *(f"-l {name}" for name in _OF_THE_SHAPE)}
    if plan.site.resource_style == "chunks":
        # PBS refuses these beside select.
        always |= {"-l mem", "-l vmem", "-l ngpus", "-l arch"}
    taken = always | _settings(planned)
    directives, refusals = [], []
    for place, text in enumerate(plan.placement.options):
        if not (parsed := _parse(text, ("SchedulerOption",))):
            cause, mend = f"{text!r} is not an option that can be passed to PBS", _HOW
        elif clashes := _settings(parsed) & taken:
            cause, mend = f"{min(clashes)} clashes with what the plan sets", "say it with the JSDL element"
        else:
            directives += parsed
            continue
        refusals.append(Note("SchedulerOption", Fate.REFUSED, cause, mend, str(place)))
    taken |= _settings(directives)
    for text in plan.site.directives:
        parsed = _parse(text, ())
        if not parsed or _settings(parsed) & always:
            cause = f"the site's directive {text!r} is not an option of qsub, or is one that the plan sets"
            refusals.append(Note(None, Fate.REFUSED, cause, "change the site profile"))
        else:
            directives += [each for each in parsed if not _settings([each]) & taken]
    return directives, refusals


def _parse(text: str, because: tuple[str, ...]) -> list[Directive]:
    """One directive for each thing that the option sets; none if it cannot be passed on."""
    if not (text.isprintable() and (found := _OPTION.fullmatch(text.strip()))):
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
