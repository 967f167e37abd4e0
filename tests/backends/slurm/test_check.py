import pytest

from jsdl_lrms import Refused, Resources, Unreachable
from jsdl_lrms.compile.compiler import Compiler
from jsdl_lrms.model.overrides import Overrides
from jsdl_lrms.model.site import Site
from jsdl_lrms.sites import connection

from ...support import shell_job


def check(environment, **resources):
    compiler = Compiler(connection.open_backend(Site(backend="slurm", environment=environment)))
    job = shell_job("true", Resources(**resources))
    plan = compiler.plan(job, Overrides(), strict=False, offline=True).accepted()
    return compiler.backend.check(plan, compiler.script(plan, None), compiler.job_environment(False))


@pytest.mark.parametrize(("queue", "seconds"), [("short", 600), ("hidden", 10**6), ("short,main", 601)])
def test_a_job_that_can_run_is_forecast_and_not_queued(sandbox, user, queue, seconds):
    answer = check(sandbox.environment, queue=queue, wall_time=seconds)

    assert answer.startswith("Slurm expects it to start at 2")
    assert "but" not in answer
    assert user.run("squeue", "--all", "--noheader").stdout == ""


@pytest.mark.parametrize(
    ("resources", "cause"),
    [
        ({"queue": "short", "wall_time": 601}, "601 seconds, and short allows 600"),
        ({"queue": "nowhere"}, "invalid partition"),
        ({"total_resource_count": 9}, "node configuration"),
        ({"constraint": "slow"}, "Invalid feature"),
    ],
)
def test_a_job_that_could_never_run_is_refused(sandbox, resources, cause):
    with pytest.raises(Refused, match=cause):
        check(sandbox.environment, **resources)


def test_no_answer_is_not_a_refusal(tmp_path):
    with pytest.raises(Unreachable):
        check({"PATH": str(tmp_path)})
