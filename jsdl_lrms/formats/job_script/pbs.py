"""Reads #PBS directives, those of Torque too."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from ...model.findings import Invalid, did_you_mean
from ...model.job import InFileSystem
from .directives import Directive, Syntax, Takes, getopt, settings
from .draft import (
    Draft,
    Handler,
    inherits_all,
    is_directory,
    left_out_elsewhere,
    passed_on,
    refused,
    sets,
    sets_path,
    sets_priority,
    states,
    unused,
)
from .pbs_select import OF_THE_SHAPE, read_shape
from .site_resources import read_resource, site_meaning, unknown_resource
from .values import clock, count, date_time, items, mail_events, matched, size, yes_or_no

_KINDS: dict[Takes, str] = {"value": "aAcCdejJklmMNopPqrRStuvwW", "nothing": "fGhInVxXz"}
_TAKES = {f"-{letter}": kind for kind, letters in _KINDS.items() for letter in letters}
_LETTERS = {name[1]: name for name in _TAKES}
MAIL_LETTERS = {"a": ["fail"], "b": ["begin"], "e": ["end"], "j": ["array-tasks"], "n": ["none"]}
_IN_PATHS = {"%": "%%", "^array_index^": "%a", "PBS_ARRAY_INDEX": "%a", "PBS_ARRAYID": "%a"}
_IN_PATHS |= {"PBS_JOBID": "%j", "PBS_JOBNAME": "%x", "USER": "%u", "PBS_O_WORKDIR": "."}


def _options(words: Sequence[str], line: int) -> Iterator[Directive]:
    for each in getopt(words, line, _LETTERS, _TAKES):
        yield from settings(each) if each.name in ("-l", "-W") else [each]


SYNTAX = Syntax(
    title="PBS",
    marker="#PBS",
    prefix=re.compile(r"#PBS(?=\s|-|$)"),
    options=_options,
    reads_indented=True,
    joins_lines=True,
)


def read(draft: Draft, directives: Iterable[Directive], ignored: Collection[str]) -> None:
    given = {each.name: each for each in draft.latest(directives, ignored)}
    read_shape(draft, {name[3:]: each for name, each in given.items() if name[3:] in OF_THE_SHAPE})
    # The names of logs depend on whether the job is an array.
    for name in sorted(given, key=lambda name: name in ("-o", "-e")):
        with draft.reading(each := given[name]):
            if name.startswith("-l ") and not draft.is_own and (element := site_meaning(draft, each)):
                read_resource(draft, each, element)
            elif name[3:] not in OF_THE_SHAPE:
                _HANDLERS.get(name, _resource if name.startswith("-l ") else passed_on())(draft, each)
    _default_logs(draft, *(given[name].text if name in given else "" for name in ("-j", "-k")))


def _default_logs(draft: Draft, joined: str, kept: str) -> None:
    for element, letter in (("Output", "o"), ("Error", "e")):
        name = f"%x.{letter}{'%A.%a' if draft.array else '%j'}"
        if letter in kept and "d" not in kept:
            draft.values[element] = InFileSystem("HOME", name)
        draft.values.setdefault(element, name)
    if joined == "oe":
        draft.values["Error"] = draft.values["Output"]
    elif joined == "eo":
        draft.values["Output"] = draft.values["Error"]


def _log(element: str, suffix: str) -> Handler:
    def handler(draft: Draft, directive: Directive) -> None:
        path = re.sub(r"^[\w.-]+:", "", directive.text)
        # Torque expands these variables. OpenPBS does not, but nobody means them as text.
        pattern = re.sub(
            r"%|\^array_index\^|\$\{(\w+)\}|\$(\w+)",
            lambda found: _IN_PATHS.get(found[1] or found[2] or found[0], found[0]),
            path,
        )
        if is_directory(path):
            pattern = f"{pattern.rstrip('/')}/{'%A.%a' if draft.array else '%j'}.{suffix}"
        sets_path(element)(draft, Directive(directive.name, pattern, directive.line, directive.written))

    return handler


def _letters(form: str, what: str, element: str) -> Handler:
    """For the options that `_default_logs` reads."""

    def handler(draft: Draft, directive: Directive) -> None:
        matched(f"(?-i:{form})", directive.text, what)
        draft.row(directive, element)

    return handler


def _resource(draft: Draft, directive: Directive) -> None:
    """PBS knows a site's resources, and we do not."""
    near = did_you_mean(directive.name[3:], ("walltime", "select", "nodes", "ncpus"))
    if directive.value is None and near:
        raise Invalid("has no value", "write name=value")
    if near and not draft.is_own:
        raise Invalid("is not a known resource", near)
    value = "true" if directive.value is None else directive.value
    named = Directive(directive.written, value, directive.line, directive.written)
    draft.pass_on(named, mend=unknown_resource(directive))


def _elsewhere(handler: Handler) -> Handler:
    """For what PBS is given as it is written, and another scheduler as an element."""
    return lambda draft, directive: (passed_on() if draft.is_own else handler)(draft, directive)


def _node_access(draft: Draft, directive: Directive) -> None:
    if directive.text.lower() == "singlejob":
        draft.state(directive, "ExclusiveExecution", True)
    else:
        draft.pass_on(directive, harmless="is the usual way" * (directive.text.lower() == "shared"))


def _starts_here(draft: Draft, directive: Directive) -> None:
    if yes_or_no(directive.value or "y"):
        draft.state(directive, "WorkingDirectory", ".")
    else:
        draft.unused(directive, "is what happens anyway")


def _queue(draft: Draft, directive: Directive) -> None:
    queue, _, server = directive.text.partition("@")
    if server and not draft.is_own:
        draft.warn(directive, f"the job goes to this site, and not to the server {server}")
        draft.state(directive, "Queue", queue or None)
    else:
        draft.set(directive, "Queue")


def _array(draft: Draft, directive: Directive) -> None:
    indices, percent, throttle = draft.filled(directive).partition("%")
    draft.array = Directive(directive.name, indices, directive.line, directive.written)
    if percent:
        draft.state(directive, "MaxRunning", count(throttle))


def _shell(draft: Draft, directive: Directive) -> None:
    if draft.text.startswith("#!"):
        draft.unused(directive, "the script's first line says what runs it")
    else:
        draft.shell = draft.filled(directive).split(",")[0].partition("@")[0]
        draft.row(directive, "Script")


def _mail(draft: Draft, directive: Directive) -> None:
    draft.add(directive, "MailOn", *mail_events(draft.filled(directive), MAIL_LETTERS))


def _start(draft: Draft, directive: Directive) -> None:
    draft.set(directive, "StartTime", lambda text: date_time(text, draft.target.now))


_HANDLERS: dict[str, Handler] = {
    "-N": sets("JobName"),
    "-A": sets("JobProject"),
    "-P": sets("Project"),
    "-q": _queue,
    "-a": _start,
    "-r": sets("Rerunnable", yes_or_no),
    "-n": states("ExclusiveExecution", True),
    "-J": _array,
    "-t": _array,
    "-W max_run_subjobs": sets("MaxRunning", count),
    "-o": _log("Output", "OU"),
    "-e": _log("Error", "ER"),
    "-j": _letters("oe|eo|n", "oe, eo or n", "Error"),
    "-k": _letters("[oed]{1,3}|n", "some of the letters o, e and d, or n", "Output"),
    "-R": unused("logs are kept whatever the ending", warn=True),
    **dict.fromkeys(("-d", "-w"), sets_path("WorkingDirectory")),
    "-S": _shell,
    "-m": _mail,
    "-M": sets("MailTo"),
    "-V": inherits_all,
    "-v": lambda draft, directive: draft.export(directive, items(directive.text) or [""]),
    "-l walltime": sets("WallTime", clock),
    "-l qos": _elsewhere(sets("QoS")),
    "-l feature": _elsewhere(sets("Constraint", lambda text: text.replace(":", "&"))),
    "-l pmem": _elsewhere(sets("MemoryPerCPU", size)),
    "-l pvmem": _elsewhere(sets("VirtualMemoryLimit", size)),
    "-l file": _elsewhere(sets("FileSizeLimit", size)),
    **dict.fromkeys(("-l cput", "-l pcput"), _elsewhere(sets("CPUTimeLimit", clock))),
    "-l jobfs": _elsewhere(sets("TotalDiskSpace", size)),
    "-l wd": lambda draft, each: (_resource if draft.is_own else _starts_here)(draft, each),
    "-l advres": _elsewhere(sets("Reservation")),
    "-l naccesspolicy": _elsewhere(_node_access),
    **dict.fromkeys(("-p", "-l job_priority"), sets_priority),
    **dict.fromkeys(
        ("-l filesystems", "-l storage"),
        left_out_elsewhere("is left out, so the job does not wait for these file systems to be up"),
    ),
    "-W depend": passed_on(mend="submit it with --after"),
    "-c": lambda draft, each: draft.pass_on(each, harmless="asks for no checkpoint" * (each.text == "n")),
    **dict.fromkeys(("-f", "-z", "-C"), unused("concerns only qsub itself")),
    "-W block": unused("only `jsdl submit --wait` waits for the job", warn=True),
    **dict.fromkeys(("-I", "-X", "-x", "-G"), refused("is for interactive jobs")),
    "-u": refused("a job runs as the user who submits it"),
}
