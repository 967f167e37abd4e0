"""How a document's and a site's own options join those of the plan."""

import pytest

from jsdl_lrms import Client, Resources

from ...support import shell_job
from .support import shown


def planned(tmp_path, directives=(), **resources):
    profile = tmp_path / "site.toml"
    profile.write_text(f'backend = "slurm"\ndirectives = {list(directives)!r}\n')
    job = shell_job("true", Resources(**resources))
    with Client(site=profile) as client:
        report = client.explain(job)
        return report, [] if report.faults else client.script(job).splitlines()


@pytest.mark.parametrize(
    ("directives", "resources", "line"),
    [
        ([], {"individual_gpu_count": 1, "scheduler_options": ["--gres=tmp:100"]}, "--gres=gpu:1,tmp:100"),
        (["--gres=tmp:100"], {"individual_gpu_count": 1}, "--gres=gpu:1,tmp:100"),
        (["--licenses=a:1"], {"scheduler_options": ["--licenses=b"]}, "--licenses=b,a:1"),
        (["--exclude=n1"], {"scheduler_options": ["--exclude=n2"]}, "--exclude=n2,n1"),
    ],
)
def test_lists_are_merged(tmp_path, directives, resources, line):
    _, script = planned(tmp_path, directives, **resources)

    assert [each for each in script if each.startswith(f"#SBATCH {line.partition('=')[0]}=")] == [
        f"#SBATCH {line}"
    ]


def test_a_directive_that_is_left_out_is_reported(tmp_path):
    report, script = planned(tmp_path, ["--gres=gpu:2 --nice=5"], individual_gpu_count=1)

    assert ["--gres=gpu:2 is left out" in warning.cause for warning in report.warnings] == [True]
    assert {"#SBATCH --gres=gpu:1", "#SBATCH --nice=5"} <= set(script)


@pytest.mark.parametrize(
    ("option", "mend"),
    [("--gres=gpu:2", "JSDL element"), ("--gpus=2", "JSDL element"), ("--open-mode=truncate", "remove it")],
)
def test_an_option_that_contradicts_the_plan_is_refused(tmp_path, option, mend):
    report, _ = planned(tmp_path, individual_gpu_count=1, scheduler_options=[option])

    assert [mend in fault.mend for fault in report.faults] == [True]


def test_a_job_with_a_comment_of_its_own_is_still_followed(user):
    status = user.outcome(shell_job("exit 3", Resources(scheduler_options=["--comment=mine"])))

    assert (status["native_state"], shown(user, status["native_id"])["Comment"]) == ("FAILED", "mine")
