"""The grammars of MessageEvent, Condition and EventHandler. Their text is parsed, and never run."""

import re
from dataclasses import dataclass, replace
from typing import Literal, cast

from .flow_order import Malformed, flow_name
from .job import Job
from .status import State
from .vocabulary import MAX_SECONDS

Subject = Literal["status", "exit_code", "attempt", "elapsed"]
Operator = Literal["=", "!=", "<", "<=", ">", ">="]
# `replace` is a bare JOB: stop this job, and start that one in its place.
Verb = Literal["terminate", "complete", "restart", "start", "replace", "signal", "reduce", "extend"]

SIGNALS = ("HUP", "INT", "QUIT", "ABRT", "KILL", "USR1", "USR2", "ALRM", "TERM", "CONT", "URG", "WINCH")
_SUBJECTS = ("status", "exit_code", "attempt", "elapsed")
_STATUSES = (State.PENDING, State.RUNNING, State.FINISHED, State.FAILED, State.CANCELLED)
_SYNONYMS = {
    "software failure": "process failure",
    "hardware failure": "node failure",
    "resource unavailable": "node failure",
}
_CONDITION = re.compile(r"([^=!<>]+)([=!<>]=|[=<>])(.+)")
_HANDLER = re.compile(
    r"(?:(terminate|complete|restart|start|signal)|(reduce|extend)[ _-]time)(?: (.+))?", re.I | re.A
)


@dataclass(frozen=True)
class Condition:
    subject: Subject
    operator: Operator
    value: int | str


@dataclass(frozen=True)
class Handler:
    verb: Verb
    # None is the job that has the handler.
    job: str | None = None
    signal: str | None = None
    seconds: int | None = None


@dataclass(frozen=True)
class Rule:
    events: tuple[str, ...]
    conditions: tuple[Condition, ...]
    handlers: tuple[Handler, ...]


def rules_of(job: Job) -> tuple[Rule, ...]:
    """Of a job that the reader has seen, item for item. In its ledger they are `of` "EVENT.ITEM", from 0."""
    own = flow_name(job.name or "")
    return tuple(
        Rule(
            tuple(map(event_name, event.messages)),
            tuple(map(parse_condition, event.conditions)),
            tuple(replace(h, job=None) if h.job == own else h for h in map(parse_handler, event.handlers)),
        )
        for event in job.events
    )


def event_name(text: str) -> str:
    """In lower case, with spaces; so the product's own `stage-in failure` is `stage in failure`."""
    name = flow_name(re.sub("[-_]", " ", text)).casefold()
    return _SYNONYMS.get(name, name)


def parse_condition(text: str) -> Condition:
    found = _CONDITION.fullmatch(flow_name(text))
    if not found:
        raise Malformed("is not a comparison", "write one such as exit_code = 1, or attempt < 3")
    subject, value = event_name(found[1]).replace(" ", "_"), found[3].strip()
    operator = cast(Operator, found[2].replace("==", "="))
    if subject not in _SUBJECTS:
        raise Malformed(f"compares {found[1].strip()!r}", f"compare one of {', '.join(_SUBJECTS)}")
    if subject != "status":
        return Condition(cast(Subject, subject), operator, _number(value, 0))
    if operator not in ("=", "!="):
        raise Malformed(f"a status cannot be compared with {operator}", "use = or !=")
    if (status := value.strip("'\"").lower()) not in _STATUSES:
        raise Malformed(f"{value!r} is not a status", f"use one of {', '.join(_STATUSES)}")
    return Condition("status", operator, status)


def parse_handler(text: str) -> Handler:
    found = _HANDLER.fullmatch(text := flow_name(text))
    if not found:
        return Handler("replace", _unquoted(text))
    verb, argument = cast(Verb, (found[1] or found[2]).lower()), found[3] or ""
    if verb in ("reduce", "extend"):
        return Handler(verb, seconds=_number(argument, 1))
    if verb == "signal":
        if (signal := argument.upper().removeprefix("SIG")) not in SIGNALS:
            raise Malformed(
                f"{argument!r} is not a signal that can be sent", f"use one of {', '.join(SIGNALS)}"
            )
        return Handler(verb, signal=signal)
    if verb == "start" and not argument:
        raise Malformed("does not say which job to start", "write start JOB")
    return Handler(verb, _unquoted(argument) or None)


def _unquoted(name: str) -> str:
    return flow_name(found[1]) if (found := re.fullmatch(r'"([^"]*[^" ][^"]*)"', name)) else name


def _number(text: str, least: int) -> int:
    if not re.fullmatch("[0-9]{1,10}", text) or not least <= int(text) <= MAX_SECONDS:
        mend = "write plain digits, with times in seconds, and one comparison in each Condition"
        raise Malformed(f"{text!r} is not a whole number from {least} to {MAX_SECONDS:,}", mend)
    return int(text)
