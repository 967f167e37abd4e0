"""Which documents go together, and what a call refuses, with a scheduler that only notes what it is sent."""

import subprocess
from dataclasses import replace

import pytest

from jsdl_lrms import (
    Client,
    DataStaging,
    Event,
    ExecutionTimes,
    FileSystem,
    InFileSystem,
    Refused,
    Resources,
    loads,
)
from jsdl_lrms.backends.base import Accepted
from jsdl_lrms.backends.slurm.backend import Slurm
from jsdl_lrms.compile.sweeps.packing import is_packable
from jsdl_lrms.model.tracking import NativeId

from ...compile.sweeps.support import counting
from ...requirements import require
from ...support import document, posix, shell_job, stored_ids
from .batches import batches, marking


@pytest.fixture
def sent(monkeypatch):
    scripts = []

    def submit(_self, script, *_):
        scripts.append(script)
        return Accepted(NativeId(str(len(scripts))))

    monkeypatch.setattr(Slurm, "submit", submit)
    monkeypatch.setattr(Slurm, "release", lambda *_: None)
    return scripts


@pytest.fixture
def client(tmp_path, sent):
    (tmp_path / "site.toml").write_text('backend = "slurm"\nmax_array_size = 100\n')
    with Client(site=tmp_path / "site.toml") as opened:
        yield opened


def packed(client, jobs, *keys, **options):
    return batches([each.id for each in client.submit_many(jobs, *keys, **options)])


def staging(number, source):
    return replace(marking(number), data_staging=[DataStaging(file_name=f"in{number}", source=source)])


def test_a_batch_is_one_record_and_one_script_that_passes_shellcheck(client, sent, tmp_path):
    require("shellcheck")
    scratch = Resources(file_systems=[FileSystem(name="S", mount_point="/s")])
    jobs = [
        replace(
            shell_job(
                "same", scratch, output=InFileSystem("S", f"o{number}"), environment={"V": f"v{number}"}
            ),
            data_staging=staging(number, f"file:///data/d{number}").data_staging,
            description=f"number {number}",
        )
        for number in range(50)
    ]

    assert packed(client, jobs, map(str, range(50))) == [50]

    assert len(stored_ids(tmp_path)) == 1
    assert "jsdl_values=(o49 v49 in49 d49)" in sent[0]
    subprocess.run(["shellcheck", "-"], input=sent[0], text=True, check=True)


@pytest.mark.parametrize(
    "asked",
    [
        {"waiting_time": 0},
        {"deadline": 60},
        {"execution_times": ExecutionTimes(optimal=1, preferred=2, worst=3)},
    ],
    ids=lambda asked: next(iter(asked)),
)
def test_timed_jobs_are_never_packed(asked):
    assert is_packable(marking(0))
    assert not is_packable(marking(0, Resources(**asked)))


def test_jobs_with_handlers_are_never_packed():
    assert not is_packable(replace(marking(0), events=[Event(messages=["finished"], handlers=["terminate"])]))


def test_sweeps_and_logins_go_singly(client):
    logins = [staging(number, "https://me:hush@example.org/in") for number in range(2)]
    sweeps = [loads(counting("true", 2))] * 2

    many = client.submit_many([*logins, *sweeps])

    assert [(len(each.jobs), "." in each.id) for each in many] == [(1, False)] * 2 + [(2, False)] * 2


def test_owners_have_their_own_batches_and_keys(client):
    jobs = [marking(number) for number in range(2)]
    ann, bob = (client.scoped(owner).submit_many(jobs, ["a", "b"]) for owner in ("ann", "bob"))

    assert batches([each.id for each in ann + bob]) == [2, 2]
    assert client.scoped("ann").submission(ann[1].id) == ann[1]
    assert ann[1].owner == "ann"
    with pytest.raises(Refused, match="no job"):
        client.scoped("bob").cancel(ann[1].id)


@pytest.mark.parametrize("texts", [("a", "$B", "c"), ("$A", "$A", "$A"), ("$A", "b", "")])
def test_each_has_the_warnings_of_a_single_submit(client, texts):
    jobs = [
        loads("\n" * number + document(posix(f"<posix:Argument>{text}</posix:Argument>")))
        for number, text in enumerate(texts)
    ]

    many = client.submit_many(jobs)

    assert batches([each.id for each in many]) == [3]
    assert [each.warnings for each in many] == [client.submit(job).warnings for job in jobs]
    assert [bool(each.warnings) for each in many] == ["$" in text for text in texts]


def test_faults_in_any_document_are_all_told_and_nothing_is_queued(client, sent):
    client.submit(marking(9), key="used")
    emptied, unwritable = shell_job("true", input="x", output="x"), shell_job("\0")
    jobs = [marking(0), marking(1), emptied, emptied, unwritable, marking(5), marking(6), marking(7)]

    with pytest.raises(Refused) as refused:
        client.submit_many(jobs, ["a", "b", None, None, None, "used", "a", ""])

    assert sorted(each.cause[:14] for each in refused.value.faults) == [
        f"in document {n}," for n in range(2, 8)
    ]
    assert len(sent) == 1


def test_keys_must_match_the_documents(client):
    assert client.submit_many([]) == []
    with pytest.raises(Refused, match="2 documents and 1 keys"):
        client.submit_many([marking(0), marking(1)], ["a"])
    with pytest.raises(TypeError, match="one key for each"):
        client.submit_many([marking(0), marking(1)], "ab")


def test_a_scheduler_that_does_not_answer_hides_no_fault():
    with Client(backend="slurm") as client, pytest.raises(Refused, match="in document 2"):
        client.submit_many([marking(0), marking(1), shell_job("\0")])


def test_where_arrays_have_one_member_all_go_singly(tmp_path, sent):
    (tmp_path / "site.toml").write_text('backend = "slurm"\nmax_array_size = 1\n')
    with Client(site=tmp_path / "site.toml") as client:
        assert packed(client, map(marking, range(2))) == [1, 1]
    assert ["--array" in each for each in sent] == [False, False]
