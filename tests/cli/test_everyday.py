"""list, logs and cancel as a researcher uses them, on the fake scheduler."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner
from rich.cells import cell_len

from jsdl_lrms import Application, Client, Flow, Job, Sweep
from jsdl_lrms.cli.main import jsdl as command
from jsdl_lrms.model.errors import refusal

JOB = Job(application=Application(executable="solver", arguments=["{index}"]))


@pytest.fixture
def jsdl(jsdl_fake, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    return lambda *argv: CliRunner().invoke(command, argv, catch_exceptions=False)


def test_list_has_a_line_for_a_job_a_sweep_or_a_flow_and_fits_80_columns(jsdl, jsdl_fake):
    client = Client()
    jsdl_fake.fail_next("out-of-memory")
    job = client.submit(replace(JOB, name="a very long name " * 5))
    sweep = client.submit(Sweep(replace(JOB, name="scan"), range(30)))
    flow = client.submit(Flow(name="chain", jobs=[replace(JOB, name=name) for name in "ab"], order="a ; b"))
    jsdl_fake.job("2_4").start()

    lines = jsdl("list").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["ID", job.id, sweep.id, flow.id]
    assert max(map(len, lines)) <= 80
    for line, name, state in zip(
        lines[1:],
        ("a very long", "scan", "chain"),
        ("failed (out-of-memory)", "29 pending, 1 running", "2 pending"),
        strict=True,
    ):
        assert (name in line, state in line) == (True, True)
    assert jsdl("list", "--state=ended", "--name=a*").stdout.count("\n") == 2
    assert jsdl("list", "--limit=1").stdout.splitlines()[1].startswith(flow.id)


def test_list_keeps_every_live_job_and_says_that_it_leaves_old_ones_out(jsdl, jsdl_fake):
    client = Client()
    live, *ended = (client.submit(JOB).id for _ in range(23))
    client.cancel(*ended)

    brief = jsdl("list")
    assert [line.split()[0] for line in brief.stdout.splitlines()[1:]] == [live, *ended[2:]]
    assert ("--all" in brief.stderr, jsdl("list", "--all").stdout.count("\n")) == (True, 24)
    assert [json.loads(line)["id"] for line in jsdl("list", "--json").stdout.splitlines()] == [live, *ended]


def test_the_logs_of_members_say_whose_they_are(jsdl, jsdl_fake):
    jsdl_fake.finish_next(stdout="a\nb\nc")
    first, second = Client().submit(Sweep(replace(JOB, name="scan"), range(2))).jobs

    plain = jsdl("logs", "--tail=1", "scan")
    assert (plain.stdout, first in plain.stderr, second in plain.stderr) == ("cc", True, True)
    labelled = jsdl("logs", "--tail=2", "--label", "scan").stdout
    assert labelled == f"{first}: b\n{first}: c\n{second}: b\n{second}: c\n"


def test_cancel_takes_all_only_when_told(jsdl):
    ids = [Client().submit(JOB).id for _ in range(2)]
    assert [jsdl("cancel", *argv).exit_code for argv in ((), ("--all", ids[0]), ("solver",))] == [2, 2, 2]
    assert [each.state for each in Client().jobs()] == ["pending"] * 2
    assert jsdl("cancel", "--all").stdout.count("cancelled (user)") == 2


def test_an_outage_does_not_pass_for_an_empty_queue(jsdl, jsdl_fake):
    Client().submit(JOB)
    with jsdl_fake.outage():
        listed = jsdl("list", "--state=live")
    assert (listed.stdout, "state is unknown: 1" in listed.stderr) == ("", True)


def test_part_of_a_sweep_does_not_pass_for_all_of_it(jsdl, jsdl_fake):
    Client().submit(Sweep(JOB, range(3)))
    jsdl_fake.job("1_0").finish()
    assert "  1 finished of 3  " in jsdl("list", "--state=finished").stdout


def test_list_keeps_its_columns_beside_wide_characters(jsdl):
    for name in ("plain", "計算" * 30, "e\u0301te\u0301"):
        Client().submit(replace(JOB, name=name))
    rows = jsdl("list").stdout.splitlines()[1:]
    assert len({cell_len(row.partition("pending")[0]) for row in rows}) == 1
    assert max(map(cell_len, rows)) <= 80


def test_a_sweep_of_one_is_one_job(jsdl, jsdl_fake):
    jsdl_fake.finish_next()
    Client().submit(Sweep(JOB, range(1)))
    assert "  1 job finished  " in jsdl("list").stdout


def test_run_exits_as_its_job_did_where_the_output_cannot_be_read(jsdl, jsdl_fake, monkeypatch):
    def refuse(*_, **__):
        raise refusal("the files are not shared")

    monkeypatch.setattr(Client, "logs", refuse)
    jsdl_fake.finish_next()
    done = jsdl("run", "solver")
    assert (done.exit_code, "stdout: the files are not shared" in done.stderr) == (0, True)
