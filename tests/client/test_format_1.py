"""A store that the first release wrote, on Slurm. Users have such files: mend the code, never format_1/."""

import shutil
from pathlib import Path

import pytest

from jsdl_lrms import Client, load

WRITTEN = Path(__file__).with_name("format_1")
PLAIN, MOLDABLE, SWEEP = "s79kgqj7nm5b", "jvz34cbd9cxc", "t59sqqh9ndb3"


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
    ]


@pytest.mark.parametrize(
    ("name", "wall_time", "id"), [("plain", 600, PLAIN), ("moldable", None, MOLDABLE), ("sweep", None, SWEEP)]
)
def test_a_key_finds_its_submission_again(client, name, wall_time, id):
    assert client.submit(load(WRITTEN / f"{name}.jsdl"), key=name, wall_time=wall_time).id == id
