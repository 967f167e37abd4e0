"""A store that the first release wrote, on Slurm. Users have such files: mend the code, never format_1/."""

import shutil
from functools import partial
from pathlib import Path

import pytest

from jsdl_lrms import Client, load

from ..interleaving import moments

WRITTEN = Path(__file__).with_name("format_1")
PLAIN, MOLDABLE, SWEEP = "s79kgqj7nm5b", "jvz34cbd9cxc", "t59sqqh9ndb3"
BATCH, TIMED, FLOW = "tgj7vfkgmr47", "knqdtjs947qp", "b32xppgcjswn"


@pytest.fixture
def client(tmp_path, monkeypatch):
    """With no scheduler to ask, or to submit to."""
    monkeypatch.setenv("PATH", str(tmp_path))
    with Client("slurm", home=shutil.copytree(WRITTEN / "store", tmp_path / "old")) as opened:
        yield opened


def test_each_job_is_listed_as_it_ended(client):
    assert [
        (each.id, each.native_id, each.state, each.reason, each.exit_code, each.nodes)
        for each in client.jobs()
    ] == [
        (PLAIN, "1", "finished", None, 0, 1),
        (MOLDABLE, "2", "finished", None, 0, 4),
        (f"{SWEEP}.0", "3_0", "finished", None, 0, 1),
        (f"{SWEEP}.1", "4_0", "failed", "exit-code", 1, 1),
        (f"{SWEEP}.2", "5_0", "failed", "exit-code", 2, 1),
        (f"{BATCH}.0", "1_0", "finished", None, 0, 1),
        (f"{BATCH}.1", "1_1", "failed", "exit-code", 1, 1),
        (TIMED, "3", "finished", None, 0, 1),
        (f"{FLOW}.0", "4", "finished", None, 0, 1),
        (f"{FLOW}.1", "5", "failed", "exit-code", 1, 1),
        (f"{FLOW}.2", "6", "cancelled", "dependency", None, None),
    ]


@pytest.mark.parametrize(
    ("name", "wall_time", "id"),
    [
        ("plain", 600, PLAIN),
        ("moldable", None, MOLDABLE),
        ("sweep", None, SWEEP),
        ("timed", None, TIMED),
        ("flow", None, FLOW),
    ],
)
def test_a_key_finds_its_submission_again(client, name, wall_time, id):
    assert client.submit(load(WRITTEN / f"{name}.jsdl"), key=name, wall_time=wall_time).id == id


def test_an_owner_finds_the_members_of_a_batch_by_their_keys(client):
    ann, keys = client.scoped("ann", labels={"project": "p"}), ["batch-1", "batch-0"]

    many = ann.submit_many([load(WRITTEN / f"{key}.jsdl") for key in keys], keys)

    assert [each.id for each in many] == [f"{BATCH}.1", f"{BATCH}.0"]
    assert [(each.submission, each.name) for each in ann.jobs()] == [
        (f"{BATCH}.{number}", f"batch-{number}") for number in range(2)
    ]


@pytest.mark.parametrize("id", [PLAIN, SWEEP, FLOW])
def test_two_clients_may_migrate_one_submission(client, tmp_path, id):
    def ask(home):
        with Client("slurm", home=home) as other:
            assert other.stored_status(id) == expected

    expected = client.stored_status(id)
    for moment in moments():
        home = tmp_path / str(moment.number)
        shutil.copytree(WRITTEN / "store/submissions" / id, home / "submissions" / id)
        moment.interrupt(partial(ask, home), partial(ask, home))


def test_a_history_is_kept(client):
    assert [each.kind for each in client.status(TIMED)[0].history] == ["attempt", "event"]
