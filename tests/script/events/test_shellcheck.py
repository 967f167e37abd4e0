"""The parts for times and events, alone and together."""

from datetime import UTC, datetime, timedelta

import pytest

from jsdl_lrms import DataStaging, Spmd
from jsdl_lrms.backends.local.backend import Local
from jsdl_lrms.backends.pbs.backend import Pbs
from jsdl_lrms.backends.slurm.backend import Slurm
from jsdl_lrms.compile.compiler import Compiler
from jsdl_lrms.frozen import replace
from jsdl_lrms.model.overrides import Overrides
from jsdl_lrms.model.rules import Handler, Rule
from jsdl_lrms.model.site import Site
from jsdl_lrms.model.timing import FlowContext
from jsdl_lrms.model.tracking import SubmitParams
from jsdl_lrms.transports.local import LocalTransport

from ..support import shellcheck
from .support import job, on, steps, times

NOW = datetime.now(UTC)
EVENTS = [
    on("it's $a *", "signal USR1", "extend time 5", "restart", "terminate", when=["status != failed"]),
    on("process failure", "reduce time 5", "complete", when=["exit_code >= 2", "attempt < 4", "elapsed = 0"]),
]
EVERYTHING = {
    "staging": [DataStaging(file_name="a", source="file:///a", target="file:///b")],
    "application": {"spmd": Spmd(variation="OpenMPI", processes=2), "output": "out"},
    "execution_times": times(1, 2, 3),
    "execution_increment_step": steps(1, 3, 1),
    "waiting_time": 60,
    "deadline": 600,
    "time_to_repair": 5,
}
JOBS = [
    job(waiting_time=5),
    job(staging=EVERYTHING["staging"], application=EVERYTHING["application"], wall_time=60),
    job(deadline=NOW + timedelta(days=1)),
    job(execution_times=times(1, 2, 3)),
    job("true", on("a", "reduce time 1"), wall_time=60),
    job("true", on("finished", "terminate"), on("node failure", "restart")),
    job("true", on("a", "restart"), application={"spmd": Spmd(variation="other", processes=2)}),
    job("true", *EVENTS, **EVERYTHING),
]
ON_OTHERS = Rule(("a",), (), (Handler("replace", "it's b"), Handler("terminate", "it's b")))


@pytest.mark.parametrize(
    ("backend", "tracked"), [(Slurm, True), (Slurm, False), (Pbs, True), (Pbs, False), (Local, False)]
)
def test_scripts_pass_shellcheck(backend, tracked):
    compiler, overrides = Compiler(backend(Site(), LocalTransport())), Overrides(time_policy="backfill")
    plans = [compiler.plan(each, overrides, strict=False, offline=True).accepted() for each in (job(), *JOBS)]
    params = SubmitParams(tag="t", folder="/a b/t", directory="/c", submitted=NOW) if tracked else None
    if tracked:
        plans.append(replace(plans[0], flow=FlowContext(ordered=True)))
        plans.append(replace(plans[0], flow=FlowContext(folders={"it's b": "/b"}), rules=(ON_OTHERS,)))
    assert shellcheck(compiler.script(plan, params) for plan in plans[1:]) == ""
    assert "jsdl_raise" not in compiler.script(plans[0], params)
