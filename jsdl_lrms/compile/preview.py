"""A submission's scripts as they would be, and the scheduler's opinion of them. Nothing is stored."""

import logging
from collections.abc import Iterator

from ..model.errors import Refused, refusal
from ..model.graph import Role
from ..model.tracking import NativeId
from ..store.record import Record, Unit
from .scripts import UnitScripts
from .submission import PlannedSubmission
from .units import make_record
from .uploads import check_standalone

_log = logging.getLogger(__name__)


def record_of(planned: PlannedSubmission) -> Record:
    planned.accept()
    return make_record(planned, "flow" if planned.flow else "member", "/JOB_FOLDERS", {}, offline=True)


def scripts(planned: PlannedSubmission) -> Iterator[str]:
    """Returns each unit's script. Those of a lone job or sweep run by themselves; others are for reading."""
    record = record_of(planned)
    writer = UnitScripts(planned, record, {}, directory="/DIRECTORY")
    has_workers = any(unit.workers for unit in record.units)
    if planned.flow or planned.follows_others or has_workers:
        needs = "workers need the files of their job folder" if has_workers else "a flow need one another"
        _log.warning("the scripts of %s, and only jsdl can submit them", needs)
        natives = {unit.key: NativeId(unit.key) for unit in record.units}
        return (writer.script(unit, writer.params(unit, natives)) for unit in record.units)
    for unit in record.mains:
        check_standalone(writer.plan(unit))
    if any(unit.is_control for unit in record.units):
        events = ", ".join(writer.plan(record.mains[0]).stored_events) or "a restart in a new job"
        cause = f"a saved script has no control job, so nothing can raise {events}"
        if planned.request.strict:
            raise refusal(cause, "submit it without --dry-run, or remove the Event")
        _log.warning("%s", cause)
    return (writer.script(unit, None) for unit in record.mains)


def check(planned: PlannedSubmission) -> str:
    """Asks about each job as if it were alone, a member of each group, and each kind of job of our own."""
    record = record_of(planned)
    writer, answers = UnitScripts(planned, record, {}, directory="/DIRECTORY"), []
    samples = dict[object, Unit]()
    for unit in record.units:
        plan = writer.plan(unit)
        is_main = unit.role in (Role.MAIN, Role.RETRY)
        samples.setdefault(id(plan.shape) if is_main else (plan.placement, plan.wall_time), unit)
    for unit in samples.values():
        try:
            answer = writer.backend.check(writer.asked(unit), writer.sample(unit), writer.environment(unit))
        except Refused as refused:
            raise writer.about(refused, unit) from None
        name = (
            f"member {unit.members[0]}" if unit.members and unit.role is Role.MAIN else writer.plan(unit).name
        )
        answers.append(f"{name}: {answer}" if unit.members or len(record.units) > 1 else answer)
    return "; ".join(answers)
