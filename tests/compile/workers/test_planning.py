import re

import pytest

from jsdl_lrms import Client, Flow, Refused, Resources, Spmd, Sweep

from ...script.support import shellcheck
from ...support import shell_job
from .support import study


@pytest.fixture
def client(tmp_path):
    (tmp_path / "site.toml").write_text('backend = "local"\nmax_queued_jobs = 20\n')
    with Client(site=tmp_path / "site.toml") as client:
        yield client


@pytest.mark.parametrize(
    ("size", "options", "summary"),
    [
        (100, {"workers": 4, "slots": 3}, "4 workers of 3 slots"),
        (5, {"workers": 4, "slots": 3}, "2 workers of 3 slots"),
        (100, {"workers": 4, "slots": 3, "max_running": 7}, "2 workers of 3 slots"),
        (100, {"workers": 4, "slots": 3, "max_running": 2}, "1 worker of 2 slots"),
        (21, {}, "20 workers of 1 slot"),
        (20, {}, ""),
    ],
)
def test_the_workers_keep_within_every_limit(client, size, options, summary):
    report = client.explain(study("true", size), **options)

    assert report.summary.partition("; inside ")[2] == summary
    assert ["at most 20 jobs" in each.cause for each in report.warnings] == [True] * (size == 21)


def test_groups_share_the_workers(client):
    sweep = Sweep(shell_job("true", Resources(total_cpu_count="{n}")), [{"n": 1}] * 90 + [{"n": 2}] * 10)

    assert "inside 10 workers" in client.explain(sweep, workers=10).summary
    assert "too few workers" in client.explain(sweep, workers=1).faults[0].cause


@pytest.mark.parametrize(
    ("job", "options", "cause"),
    [
        (study("true", 3, Resources(waiting_time=60)), {}, "times or events"),
        (study("true", 3, spmd=Spmd(variation="other", processes=2)), {"slots": 2}, "only one slot"),
    ],
)
def test_what_workers_cannot_run_is_refused(client, job, options, cause):
    assert cause in client.explain(job, workers=2, **options).faults[0].cause


def sweep(name, size, resources=None):
    return Sweep(shell_job("echo {index}", resources, name=name), range(size))


def test_the_sweeps_of_a_flow_get_the_room_that_its_other_jobs_leave(client):
    stages = [shell_job("true", name="first"), sweep("few", 4), sweep("many", 500)]

    scripts = client.prepare(Flow(order="first ; few ; many", jobs=stages)).scripts()

    assert [re.findall(r"^jsdl_lanes=(\d+)", each, re.MULTILINE) for each in scripts] == [[], [], ["15"]]


def test_a_sweep_that_neither_fits_nor_can_run_in_workers_is_refused_for_good(client):
    with pytest.raises(
        Refused, match=r"at most 20 jobs of yours, and this has 21: .* times or events"
    ) as raised:
        client.submit(sweep("timed", 21, Resources(waiting_time=60)))

    assert raised.type is Refused


def test_the_script_of_a_worker_is_clean_and_does_not_grow_with_the_sweep(client):
    small, large = (client.script(study("true", size), workers=2) for size in (10, 5000))

    assert re.sub(r"\d+", "", small) == re.sub(r"\d+", "", large)
    in_turn = client.prepare(Flow(order="a ; b", jobs=[sweep("a", 3), sweep("b", 3)]), workers=2).scripts()
    assert shellcheck([small, *in_turn]) == ""
