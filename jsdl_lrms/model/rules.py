"""The grammars of MessageEvent, Condition and EventHandler. Their text is parsed, and never run."""

import re
from collections.abc import Callable, Collection, Sequence, Sized
from dataclasses import dataclass
from typing import Literal, cast

from ..frozen import replace
from .findings import Invalid, Place, did_you_mean, shown
from .flow_order import flow_name
from .job import Job
from .status import State
from .values import phrase
from .vocabulary import MAX_SECONDS

Subject = Literal["status", "exit_code", "attempt", "elapsed"]
Operator = Literal["=", "!=", "<", "<=", ">", ">="]
# `replace` is a bare JOB: stop this job, and start that one in its place.
Verb = Literal["terminate", "complete", "restart", "start", "replace", "signal", "reduce", "extend"]

MAX_EVENTS = 100
_HANDLERS = "terminate, complete, restart, start JOB, signal NAME, reduce time N, extend time N, or a JOB"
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
    """Of a job that has been checked, item for item. In its ledger they are `of` "EVENT.ITEM", from 0."""
    own = flow_name(job.name or "")
    return tuple(
        Rule(
            tuple(map(event_name, event.messages)),
            tuple(map(parse_condition, event.conditions)),
            tuple(replace(h, job=None) if h.job == own else h for h in map(parse_handler, event.handlers)),
        )
        for event in job.events
    )


def event_rules(own: str, names: Collection[str]) -> dict[str, Callable[[str], str]]:
    """The rules for the values in an Event. `names` are the jobs that it may name, `own` among them."""

    def rule(check: Callable[[str], object]) -> Callable[[str], str]:
        def checked(text: str) -> str:
            check(text := phrase(text))
            return text

        return checked

    return {
        "MessageEvent": rule(_check_message),
        "Condition": rule(parse_condition),
        "EventHandler": rule(lambda text: check_handler(text, own, names)),
    }


def check_event(place: Place, messages: Sized, handlers: Sized) -> None:
    if not messages:
        place.refuse("has no MessageEvent", "say which event it is for")
    if not handlers:
        place.refuse("has no EventHandler", "say what to do")


def has_too_many(events: Sequence[Place]) -> bool:
    """Refuses the first event that is past the limit."""
    for place in events[MAX_EVENTS : MAX_EVENTS + 1]:
        place.refuse(f"is past the limit of {MAX_EVENTS} for one job")
    return len(events) > MAX_EVENTS


def _check_message(text: str) -> None:
    if not event_name(text):
        raise Invalid("names no event", "write one such as process failure")


def check_handler(text: str, own: str, names: Collection[str]) -> None:
    if text in names and not _is_bare(text):
        raise Invalid(
            f"{shown(text)!r} is both a handler and a job's name", 'for the job, add "double quotes"'
        )
    handler = parse_handler(text)
    if handler.job is not None and handler.job not in names:
        verbs = ("terminate", "complete", "restart") if handler.verb == "replace" else ()
        cause = "is neither a handler nor the name of a job" if verbs else "is not the name of a job"
        hint = did_you_mean(handler.job, (*names, *verbs)) or f"the handlers are {_HANDLERS}"
        raise Invalid(f"{shown(handler.job)!r} {cause} in this document", hint)
    if handler.job == own and handler.verb in ("start", "replace"):
        raise Invalid("would start the job that has it", "write restart")


def _is_bare(text: str) -> bool:
    try:
        return parse_handler(text).verb == "replace"
    except Invalid:
        return False


def event_name(text: str) -> str:
    """In lower case, with spaces; so the product's own `stage-in failure` is `stage in failure`."""
    name = flow_name(re.sub("[-_]", " ", text)).casefold()
    return _SYNONYMS.get(name, name)


def parse_condition(text: str) -> Condition:
    found = _CONDITION.fullmatch(flow_name(text))
    if not found:
        raise Invalid("is not a comparison", "write one such as exit_code = 1, or attempt < 3")
    subject, value = event_name(found[1]).replace(" ", "_"), found[3].strip()
    operator = cast(Operator, found[2].replace("==", "="))
    if subject not in _SUBJECTS:
        raise Invalid(f"compares {shown(found[1].strip())!r}", f"compare one of {', '.join(_SUBJECTS)}")
    if subject != "status":
        return Condition(cast(Subject, subject), operator, _number(value, 0))
    if operator not in ("=", "!="):
        raise Invalid(f"a status cannot be compared with {operator}", "use = or !=")
    if (status := value.strip("'\"").lower()) not in _STATUSES:
        raise Invalid(f"{shown(value)!r} is not a status", f"use one of {', '.join(_STATUSES)}")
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
            raise Invalid(
                f"{shown(argument)!r} is not a signal that can be sent", f"use one of {', '.join(SIGNALS)}"
            )
        return Handler(verb, signal=signal)
    if verb == "start" and not argument:
        raise Invalid("does not say which job to start", "write start JOB")
    return Handler(verb, _unquoted(argument) or None)


def _unquoted(name: str) -> str:
    return flow_name(found[1]) if (found := re.fullmatch(r'"([^"]*[^" ][^"]*)"', name)) else name


def _number(text: str, least: int) -> int:
    if not re.fullmatch("[0-9]{1,10}", text) or not least <= int(text) <= MAX_SECONDS:
        mend = "write plain digits, with times in seconds, and one comparison in each Condition"
        raise Invalid(f"{shown(text)!r} is not a whole number from {least} to {MAX_SECONDS:,}", mend)
    return int(text)
