"""Reading and planning as the commands do, for a scheduler that is not there."""

from functools import cache

from jsdl_lrms import Refused
from jsdl_lrms.backends.slurm.backend import Slurm
from jsdl_lrms.compile.compiler import Compiler
from jsdl_lrms.formats.jsdl.document import read_any
from jsdl_lrms.model.overrides import Overrides
from jsdl_lrms.model.report import Report
from jsdl_lrms.model.site import Site
from jsdl_lrms.transports.local import LocalTransport


class _NoNodesKnown(Slurm):
    def cluster(self):
        return None


@cache
def compiler():
    return Compiler(_NoNodesKnown(Site(), LocalTransport()))


def planned(xml, file="job.jsdl", strict=False, ignore=()):
    job = read_any(xml, file, strict=strict, ignore=ignore)
    return compiler().plan(job, Overrides(), strict=strict, offline=True)


def report(xml, **options):
    try:
        return planned(xml, **options).report
    except Refused as refused:
        return Report(summary="", entries=(), warnings=(), faults=refused.faults)


def script(xml, **options):
    return compiler().script(planned(xml, **options).accepted(), None)
