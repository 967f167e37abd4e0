"""What becomes of each event, condition and handler."""

from difflib import get_close_matches

from ..model.plan import Plan
from ..model.report import Fate
from ..model.rules import _SYNONYMS, Handler, Rule
from ..model.timing import BUILT_IN, FATAL, most_attempts
from .notes import Notes, plural

MAX_ATTEMPTS = 100
# No application runs when these are raised.
_IDLE = {"finished", "process failure", "stage in failure", "stage out failure", "waiting time", *FATAL}
# Any other would end the shell that runs each process, or the launcher.
_THROUGH_LAUNCHERS = ("USR1", "USR2", "TERM", "KILL")
_ON_OTHERS = {
    "terminate": "stops {}, and cancels its successors",
    "complete": "stops {}, stages out, and lets its successors run",
    "restart": "starts the application of {} again",
    "start": "lets {} run",
    "replace": "stops this job, and runs {} in its place",
}
_Objection = tuple[str, str] | None


def note_events(plan: Plan, notes: Notes) -> None:
    for number, rule in enumerate(plan.rules):
        for place, event in enumerate(rule.events):
            _note_event(event, plan, f"{number}.{place}", notes)
        for place, each in enumerate(rule.conditions):
            detail = f"the handlers run only if {each.subject} {each.operator} {each.value}"
            notes.add("Condition", Fate.SCRIPT, detail, f"{number}.{place}")
        for place, handler in enumerate(rule.handlers):
            of = f"{number}.{place}"
            notes.add("EventHandler", Fate.SCRIPT, _deed(handler, rule), of)
            if objection := _objection(handler, rule, plan):
                notes.refuse("EventHandler", *objection, of)
            elif doubt := _lack_of_room(handler, rule, plan):
                notes.remark("EventHandler", *doubt, of)


def _note_event(event: str, plan: Plan, of: str, notes: Notes) -> None:
    if event not in BUILT_IN:
        notes.add("MessageEvent", Fate.SCRIPT, "raised only by `jsdl event`", of)
        if near := get_close_matches(event, (*BUILT_IN, *_SYNONYMS), n=1, cutoff=0.8):
            detail = f"{event!r} is raised only by `jsdl event`"
            notes.remark("MessageEvent", detail, f"did you mean {near[0]}?", of)
    elif any(event == f"stage {each.side} failure" for each in plan.transfer_jobs):
        cause = "at this site a transfer job moves the files, and it runs no handlers"
        notes.refuse("MessageEvent", cause, "remove the event, or copy the files to the cluster first", of)
    elif missing := _missing_for(event, plan):
        notes.warn("MessageEvent", Fate.INFORMATIONAL, f"is never raised: the job has no {missing}", of=of)
    else:
        notes.add(
            "MessageEvent", Fate.SCRIPT, f"raised by {'a control job' if event in FATAL else 'the job'}", of
        )


def _missing_for(event: str, plan: Plan) -> str | None:
    timing = plan.timing
    present, name = {
        "optimal time": (timing.marks, "ExecutionTimes"),
        "preferred time": (timing.marks, "ExecutionTimes"),
        "increment step": (timing.steps, "ExecutionIncrementStep"),
        "deadline": (timing.deadline, "Deadline"),
        "waiting time": (timing.waiting, "WaitingTime"),
        "time limit": (plan.wall_time or any(each.flag == "t" for each in plan.ulimits), "limit of time"),
        "stage in failure": (any(each.source for each in plan.transfers), "Source"),
        "stage out failure": (any(each.target for each in plan.transfers), "Target"),
    }.get(event, (True, ""))
    return None if present else name


def _deed(handler: Handler, rule: Rule) -> str:
    if handler.signal:
        return f"sends the application {handler.signal}"
    if handler.seconds:
        way = "sooner" if handler.verb == "reduce" else "later, within what the scheduler granted"
        return f"stops the application {plural(handler.seconds, 'second')} {way}"
    if handler.verb == "restart" and not handler.job:
        return f"tries again, for up to {plural(most_attempts(rule), 'attempt')} in all"
    return _ON_OTHERS[handler.verb].format(handler.job or "this job")


def _objection(handler: Handler, rule: Rule, plan: Plan) -> _Objection:
    if handler.job:
        return None
    if handler.seconds and not plan.wall_time:
        return f"the job has no limit of time to {handler.verb}", "add ExecutionTimes"
    if handler.verb == "extend" and not plan.timing.worst:
        return "a wall time cannot be extended", "add ExecutionTimes; they can grow as far as the wall time"
    if handler.signal:
        return _to_signal(handler.signal, rule, plan)
    if handler.verb == "restart" and set(rule.events) - {"stage in failure", "stage out failure", *FATAL}:
        return _to_restart(rule, plan) or _to_rerun(rule, plan)
    return _to_restart(rule, plan) if handler.verb == "restart" else None


def _to_signal(signal: str, rule: Rule, plan: Plan) -> _Objection:
    if set(rule.events) <= _IDLE | (set() if plan.timing.worst else {"time limit"}):
        return "no application runs to get a signal at that event", "use another event or handler"
    if plan.launch.launchers and signal not in _THROUGH_LAUNCHERS:
        return f"launchers do not pass {signal} on", f"use one of {', '.join(_THROUGH_LAUNCHERS)}"
    return None


def _to_restart(rule: Rule, plan: Plan) -> _Objection:
    if most_attempts(rule) > MAX_ATTEMPTS:
        return f"allows {most_attempts(rule):,} attempts, and the limit is {MAX_ATTEMPTS}", "allow fewer"
    if "stage out failure" in rule.events and any(e.target and e.flag == "append" for e in plan.transfers):
        return "a second try could append to a Target twice", "use another CreationFlag or handler"
    return None


def _to_rerun(rule: Rule, plan: Plan) -> _Objection:
    if over := {"finished", "waiting time"}.intersection(rule.events):
        return f"a job is over at the event {min(over)}, and cannot restart", "use another handler"
    if plan.launch.malleable_processes:
        return "a job whose processes are malleable cannot restart", "remove malleable, or the handler"
    return None


def _lack_of_room(handler: Handler, rule: Rule, plan: Plan) -> _Objection:
    restarts = handler.verb == "restart" and not handler.job and "time limit" in rule.events
    # Elsewhere a new job takes over.
    restarts = restarts and bool(plan.site.remote_home)
    if plan.timing.padded and (restarts or handler.verb == "extend"):
        detail = "the scheduler is asked for one worst time, which leaves this little or no room"
        return detail, "give a WallTime that has room for it"
    if restarts and plan.wall_time and not plan.timing.worst:
        return (
            "no attempt starts at the time limit of the whole job",
            "add ExecutionTimes, to limit one attempt",
        )
    return None
