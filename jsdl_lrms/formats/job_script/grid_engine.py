"""Reads Grid Engine's #$ directives."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from ...frozen import replace
from ...model.findings import Invalid, did_you_mean, shown
from ...model.job import InFileSystem
from .directives import Directive, Syntax, settings, stray
from .draft import (
    Draft,
    Handler,
    inherits_all,
    is_directory,
    passed_on,
    refused,
    sets,
    sets_path,
    sets_priority,
    unused,
)
from .site_resources import read_resource, site_meaning, unknown_resource
from .values import clock, count, date_time, items, mail_events, matched, size, yes_or_no

# From the manual of qsub, with the number of words that each takes.
_WORDS = {
    **dict.fromkeys("-clear -cwd -h -hard -help -notify -soft -terse -V -verify".split(), 0),  # noqa: SIM905
    **dict.fromkeys(
        """-@ -a -A -ac -ar -b -binding -c -C -ckpt -dc -dl -e -hold_jid -hold_jid_ad -i -j -jc -js -jsv -l
        -m -M -masterq -N -now -o -p -P -pty -q -r -R -S -sc -shell -sync -t -tc -v -w
        -wd""".split(),  # noqa: SIM905
        1,
    ),
    "-pe": 2,
}
_MAIL_LETTERS = {"a": ["fail", "requeue"], "b": ["begin"], "e": ["end"], "s": [], "n": ["none"]}
_IN_PATHS = {"%": "%%", "JOB_ID": "%A", "JOB_NAME": "%x", "TASK_ID": "%a", "USER": "%u", "HOSTNAME": "%N"}
# Each site names its own parallel environments. These names mean the same wherever they are used.
_USUAL_ENVIRONMENTS = {
    **dict.fromkeys(("smp*", "*openmp", "omp", "thread*", "pthreads", "shared*", "shm*"), "one-node"),
    **dict.fromkeys(
        ("mpi", "mpich", "mpich2", "openmpi", "ompi", "impi", "intelmpi", "mvapich2", "orte"), "any"
    ),
}
# Grid Engine counts memory for each slot.
_MEMORY = ("mem", "h_vmem", "h_rss", "h_data", "mem_free", "mf", "m_mem_free", "virtual_free", "vf")
_USUAL_RESOURCES = {
    **dict.fromkeys(_MEMORY, "MemoryPerCPU"),
    "tmpfs": "IndividualDiskSpace",
    **dict.fromkeys(("gpu", "gpus", "ngpus"), "IndividualGPUCount"),
    **dict.fromkeys(("excl", "exclusive"), "ExclusiveExecution"),
}


def _options(words: Sequence[str], line: int) -> Iterator[Directive]:
    left = list(words)
    while left:
        if (name := left.pop(0)) not in _WORDS:
            unknown = Invalid(f"there is no option {shown(name)}", did_you_mean(name, _WORDS))
            raise unknown if name.startswith("-") else stray(name)
        wanted = _WORDS[name] + (name == "-binding" and left[:1] in (["env"], ["pe"], ["set"]))
        if len(left) < wanted:
            raise Invalid(f"{name} needs {'a name and a number of slots' if name == '-pe' else 'a value'}")
        value, left = left[:wanted], left[wanted:]
        # A list may have a space after each comma.
        while value and value[-1].endswith(",") and left and not left[0].startswith("-"):
            value[-1] += left.pop(0)
        directive = Directive(name, " ".join(value) if wanted else None, line, name)
        yield from settings(directive) if name == "-l" else [directive]


SYNTAX = Syntax(
    title="Grid Engine",
    marker="#$",
    prefix=re.compile(r"#\$(?=\s*-\s?[\w@]|\s+[\u2013\u2014])"),
    options=_options,
    reads_after_commands=True,
)


def read(draft: Draft, directives: Iterable[Directive], ignored: Collection[str]) -> None:
    given = draft.latest(_required(draft, directives), ignored, additive=["-v", "-m"])
    # The names of logs depend on whether the job is an array, and a soft time limit on the hard one.
    for each in sorted(given, key=lambda each: each.name in ("-o", "-e", "-l s_rt")):
        with draft.reading(each):
            if each.name.startswith("-l ") and (element := site_meaning(draft, each)):
                read_resource(draft, each, element)
            else:
                _HANDLERS.get(each.name, _resource if each.name.startswith("-l ") else passed_on())(
                    draft, each
                )
    if all(each.name not in ("-cwd", "-wd") for each in given):
        draft.values["WorkingDirectory"] = InFileSystem("HOME")
    draft.values.setdefault("Output", _log_name(draft, "o"))
    draft.values.setdefault("Error", _log_name(draft, "e"))
    if draft.values.pop("joined", False):
        draft.values["Error"] = draft.values["Output"]
    draft.appends = True


def _required(draft: Draft, directives: Iterable[Directive]) -> Iterator[Directive]:
    is_soft = False
    for each in directives:
        if each.name in ("-soft", "-hard"):
            is_soft = each.name == "-soft"
            draft.unused(each, "says whether the resources after it are needed")
        elif is_soft and each.name.split()[0] in ("-l", "-q"):
            draft.unused(each, "is only a wish, after -soft")
        else:
            yield each


def _log_name(draft: Draft, letter: str) -> str:
    return f"%x.{letter}{'%A.%a' if draft.array else '%j'}"


def _log(element: str) -> Handler:
    def handler(draft: Draft, directive: Directive) -> None:
        path = re.sub(r"^[\w.-]*:", "", directive.text)
        pattern = re.sub(
            r"%|\$\{?(JOB_ID|JOB_NAME|TASK_ID|USER|HOSTNAME)\}?",
            lambda found: _IN_PATHS[found[1] or "%"],
            path,
        )
        if is_directory(path):
            pattern = f"{pattern.rstrip('/')}/{_log_name(draft, directive.name[1])}"
        sets_path(element)(draft, replace(directive, value=pattern))

    return handler


def _join(draft: Draft, directive: Directive) -> None:
    draft.values["joined"] = yes_or_no(directive.text)
    draft.row(directive, "Error")


def _parallel_environment(draft: Draft, directive: Directive) -> None:
    name, _, slots = draft.filled(directive).rpartition(" ")
    least, dash, most = matched(r"(\d*)(-?)(\d*)", slots, "a number of slots").groups()
    number = count(least or most)
    known = {**draft.target.site.parallel_environments}
    known |= {pattern: rule for pattern, rule in _USUAL_ENVIRONMENTS.items() if pattern not in known}
    rule = next((rule for pattern, rule in known.items() if fnmatchcase(name.rstrip("*"), pattern)), None)
    if rule is None and draft.keeps_options:
        draft.pass_on(directive)
        return
    if rule is None:
        mend = (
            f'under [parallel_environments] in the site profile, write "{shown(name)}" = "one-node" or "any"'
        )
        raise Invalid("it is not known how this environment places its slots", mend)
    if dash:
        draft.warn(directive, f"the job gets {number} slots, and not a range")
    if rule == "one-node":
        draft.values["TotalResourceCount"] = 1
    elif rule != "any":
        draft.values["ProcessesPerHost"] = min(count(rule), number)
    # Slots are both. An MPI starts a process for each task only.
    are_threads = rule == "one-node" and not re.search(r"\bmpi(run|exec)", draft.text)
    draft.state(directive, "ThreadsPerProcess" if are_threads else "NumberOfProcesses", number)


def _resource(draft: Draft, directive: Directive) -> None:
    if element := _USUAL_RESOURCES.get(directive.name[3:]):
        read_resource(draft, directive, element)
    else:
        draft.pass_on(directive, mend=unknown_resource(directive))


def _soft_time(draft: Draft, directive: Directive) -> None:
    """Grid Engine sends USR1 at the soft limit."""
    seconds, limit = clock(draft.filled(directive)), draft.values.get("WallTime")
    if not limit:
        draft.state(directive, "WallTime", seconds)
    elif seconds < limit:
        draft.state(directive, "WarningSignal", "USR1")
        draft.values["WarningTime"] = limit - seconds
    else:
        draft.unused(directive, "h_rt comes no later")


def _queue(draft: Draft, directive: Directive) -> None:
    if re.search(r"[@*?]", directive.text):
        draft.pass_on(directive, mend="name one queue, or give --ignore q and --queue")
    else:
        draft.set(directive, "Queue")


def _array(draft: Draft, directive: Directive) -> None:
    draft.filled(directive)
    draft.array = directive


def _shell(draft: Draft, directive: Directive) -> None:
    draft.shell = draft.filled(directive).split(",")[0].rpartition(":")[2]
    draft.row(directive, "Script")


def _harmless_if_no(draft: Draft, directive: Directive) -> None:
    draft.pass_on(directive, harmless="" if yes_or_no(directive.text) else "is what happens anyway")


_HANDLERS: dict[str, Handler] = {
    "-N": sets("JobName"),
    "-A": sets("JobProject"),
    "-P": sets("Project"),
    "-q": _queue,
    "-ar": sets("Reservation"),
    "-a": lambda draft, each: draft.set(each, "StartTime", lambda text: date_time(text, draft.target.now)),
    "-r": sets("Rerunnable", yes_or_no),
    "-pe": _parallel_environment,
    "-t": _array,
    "-tc": sets("MaxRunning", count),
    "-cwd": lambda draft, each: draft.unused(each, "the job starts where it is submitted"),
    "-wd": sets_path("WorkingDirectory"),
    "-i": sets_path("Input"),
    "-o": _log("Output"),
    "-e": _log("Error"),
    "-j": _join,
    "-S": _shell,
    "-m": lambda draft, each: draft.add(each, "MailOn", *mail_events(draft.filled(each), _MAIL_LETTERS)),
    "-M": sets("MailTo"),
    "-V": inherits_all,
    "-v": lambda draft, directive: draft.export(directive, items(directive.text) or [""]),
    "-l h_rt": sets("WallTime", clock),
    "-l s_rt": _soft_time,
    "-l h_cpu": sets("CPUTimeLimit", clock),
    "-l h_stack": sets("StackSizeLimit", size),
    "-l h_core": sets("CoreDumpLimit", size),
    "-l h_fsize": sets("FileSizeLimit", size),
    "-l s_vmem": passed_on(harmless="only the hard limit on memory is asked for"),
    **dict.fromkeys(
        ("-l hostname", "-l h"),
        lambda draft, each: draft.add(each, "HostName", *draft.filled(each).split("|")),
    ),
    **dict.fromkeys(("-hold_jid", "-hold_jid_ad"), passed_on(mend="submit it with --after")),
    **dict.fromkeys(("-b", "-now", "-pty"), _harmless_if_no),
    **dict.fromkeys(("-p", "-js"), sets_priority),
    "-R": passed_on(harmless="the scheduler keeps room for large jobs by its own rules"),
    "-notify": passed_on(harmless="the job is sent TERM before it is killed"),
    **dict.fromkeys(("-w", "-terse", "-shell", "-C"), unused("concerns only qsub itself")),
    "-sync": unused("only `jsdl submit --wait` waits for the job", warn=True),
    **dict.fromkeys(("-help", "-verify"), refused("would submit nothing")),
}
