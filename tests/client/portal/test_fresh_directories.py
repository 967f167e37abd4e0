"""Packed jobs that each have a directory of their own, as all have at a site that trusts no document."""

import subprocess

import pytest

from jsdl_lrms import Client, OutcomeUnknown, Refused, Unreachable
from jsdl_lrms.backends.slurm.backend import Slurm

from ...requirements import require
from ..many.batches import batches
from .support import app, fetched, untrusted

ECHO = '[applications.echo]\nexecutable = "echo"\n'


@pytest.fixture(params=["local", "slurm"])
def guarded(request):
    if request.param == "slurm":
        request.getfixturevalue("slurm")
    with Client(site=request.getfixturevalue("profile")(ECHO + untrusted(), request.param)) as client:
        yield client


def ids_of(submissions):
    ids = [each.id for each in submissions]
    assert batches(ids) == [len(ids)]
    return ids


def test_each_writes_in_its_own_directory_and_is_cleaned_with_it(guarded, tmp_path):
    require("shellcheck")
    jobs = [app(name="echo", arguments=[word], output="out") for word in ("a", "b c", "it's")]

    ids = ids_of(guarded.submit_many(jobs, ["a", "b", "c"]))

    assert set(guarded.files(ids[2])) <= {"out"}
    assert [each.state for each in guarded.wait(*ids, timeout=240)] == ["finished"] * 3
    assert [fetched(guarded, id) for id in ids] == [{"out": text} for text in (b"a\n", b"b c\n", b"it's\n")]
    assert b"".join(guarded.logs(ids[1])) == b"b c\n"
    assert guarded.submit(jobs[1], key="b").id == ids[1]
    subprocess.run(["shellcheck", *tmp_path.glob("store/jobs/*/*/job.sh")], check=True)
    guarded.clean(ids[0])
    assert sorted(each.parent.name for each in tmp_path.glob("store/jobs/*/*/*/work")) == ["1", "2"]


def test_each_gets_its_own_copy_of_the_files_and_follows_no_link(guarded):
    jobs = [app(name="script", arguments=[word]) for word in ("a", "b")]
    files = {"run.sh": b'echo "$1" >>d/log; ln -s /etc/passwd link', "d/log": b"first\n"}

    ids = ids_of(guarded.submit_many(jobs, files=files))

    guarded.wait(*ids, timeout=240)
    assert [fetched(guarded, id) for id in ids] == [
        files | {"d/log": text} for text in (b"first\na\n", b"first\nb\n")
    ]


@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize("word", ["/etc/passwd", "-f../x", "a,~"])
def test_no_forbidden_text_rides_along_with_harmless_ones(guarded, place, word):
    jobs = [app(arguments=[word if number == place else f"in{number}"]) for number in range(3)]

    with pytest.raises(Refused, match=f"in document {place}, .*outside"):
        guarded.submit_many(jobs)
    assert guarded.jobs() == []


def test_a_batch_that_never_arrived_leaves_none_of_its_files(slurm, monkeypatch, tmp_path):
    def lost(*_):
        raise OutcomeUnknown("the reply was lost")

    jobs, files = [app(executable="cat", name=None, arguments=[each]) for each in "ab"], {"a": b"", "b": b""}
    with Client(site=slurm) as client:
        with monkeypatch.context() as faulty:
            faulty.setattr(Slurm, "submit", lost)
            with pytest.raises(Unreachable, match="withdrawn"):
                client.submit_many(jobs, ["a", "b"], files=files)
        assert list(tmp_path.glob("store/jobs/*")) == []

        ids = ids_of(client.submit_many(jobs, ["a", "b"], files=files))

        assert [each.state for each in client.wait(*ids, timeout=240)] == ["finished"] * 2
