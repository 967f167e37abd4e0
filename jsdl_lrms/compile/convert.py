"""Turns a document or a job script into a file of another kind, with nothing of ours in it."""

from operator import itemgetter

from .. import plugins
from ..formats.job_script.plain_options import matters, spelled, uncarried
from ..formats.job_script.reader import as_array
from ..formats.job_script.rewriting import without_directives
from ..formats.job_script.writer import with_logs_as_asked, write_script
from ..formats.jsdl.writer import dumps
from ..frozen import replace
from ..model.checks import checked
from ..model.errors import Fault, Refused, by_line
from ..model.flow import Flow
from ..model.job import Job
from ..model.overrides import Overrides
from ..model.script import ARRAY_INDEX, array_indices
from ..model.site import Site
from ..model.source import Source
from ..model.sweep import Sweep
from ..transports.local import LocalTransport
from .compiler import Compiler
from .job_scripts import for_target


def convert(given: Job | Sweep | Flow, to: str, site: Site, overrides: Overrides) -> tuple[str, list[Fault]]:
    """The other file's text, and warnings. Raises `Refused` for what it cannot carry. Asks no scheduler."""
    if to == "jsdl":
        portable = for_target(given, None, site, overrides)
        script = None if isinstance(portable, Flow) else _first(portable).application.script
        # Options are kept only for a scheduler that a back end could pass them on to.
        is_served = not script or script.scheduler in plugins.backends()
        return _as_document(portable if is_served else for_target(given, to, site, overrides))
    job = with_logs_as_asked(_one_job(for_target(given, to, site, overrides)))
    backend = plugins.backends()[to](replace(site, backend=to, ssh=None, directives=()), LocalTransport())
    planned = Compiler(backend).plan_unasked(job, overrides)
    if faults := [*planned.report.faults, *uncarried(planned.report, job, to)]:
        raise Refused(*by_line(faults))
    plan = planned.accepted()
    directives = backend.request(plan, None).directives
    options = [spelled(str(each), plan) for each in directives if matters(str(each), each.because, plan)]
    warnings = [each for each in planned.report.warnings if each.cause != "is passed on unchecked"]
    return write_script(planned.job, plan, options, to), warnings


def _as_document(given: Job | Sweep | Flow) -> tuple[str, list[Fault]]:
    source = checked(given)._source or Source()
    if source.faults:
        raise Refused(*by_line(source.faults))
    if isinstance(given, Flow) or not source.reread:
        return dumps(given), list(source.warnings)
    job = _first(given)
    script, warnings = job.application.script, (job._source or Source()).warnings
    assert script
    text = "\n".join(line for line in without_directives(script.text) if line is not None)
    job = replace(job, application=replace(job.application, script=replace(script, text=text)))
    return dumps(as_array(job) if script.array else job), list(warnings)


def _first(given: Job | Sweep) -> Job:
    return given[0] if isinstance(given, Sweep) else given


def _one_job(given: Job | Sweep | Flow) -> Job:
    """The first member stands for the array of a job script."""
    source = checked(given)._source or Source()
    if isinstance(given, Job):
        return given
    if isinstance(given, Sweep) and _is_script_array(given) and not source.faults:
        return given[0]
    element = "Sweep" if isinstance(given, Sweep) else "ApplicationJob"
    line = dict(source.sections).get(element)
    fault = Fault(element=element, file=source.file, line=line, cause="is more than one script can say")
    raise Refused(*source.faults or [replace(fault, mend="submit it with jsdl")])


def _is_script_array(sweep: Sweep) -> bool:
    """Whether its members differ only in their index, as the array of their script has it."""
    script, slots = sweep[0].application.script, sweep._slots
    if not (script and script.array and len(slots) == 1):
        return False
    return [each.application.environment.get(ARRAY_INDEX) for each in (sweep[0], sweep[-1])] == [
        str(index) for index in itemgetter(0, -1)(array_indices(script.array))
    ]
