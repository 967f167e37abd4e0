import random

import pytest

from jsdl_lrms import Client, loads

from ...compile.sweeps.support import counting
from ...support import shell_job
from .support import fetched, refusal

AWKWARD = "-a b'\"$(touch x)*?[1]\né\\"
LARGE = random.Random(1).randbytes(2**22 + 5)


@pytest.fixture(params=["local", "ssh"])
def anywhere(request):
    if request.param == "local":
        yield request.getfixturevalue("client")
        return
    server = request.getfixturevalue("server")
    server.log_in_with(**request.getfixturevalue("sandbox").environment)
    with Client(site=server.profile(backend="slurm")) as client:
        yield client


def ran(client, job, **options):
    submission = client.submit(job, **options)
    assert {status.state for status in submission.wait(timeout=120)} == {"finished"}
    return submission.id


def test_files_go_in_and_results_come_back(anywhere, tmp_path):
    program = tmp_path / "program"
    program.write_text("#!/bin/sh\nmkdir out; cat in/large in/large >out/twice\n")
    program.chmod(0o755)
    given = {
        "in/large": LARGE,
        "whole pieces": LARGE[: 2**21],
        f"{AWKWARD}/{AWKWARD}\n": b"\0\xff",
        "empty": b"",
    }

    id = ran(anywhere, shell_job("./run"), files=given | {"run": program})

    expected = given | {"run": program.read_bytes(), "out/twice": LARGE * 2}
    assert anywhere.files(id) == {name: len(data) for name, data in expected.items()}
    assert fetched(anywhere, id) == expected


def test_no_link_or_special_file_is_listed_or_fetched(anywhere):
    links = "ln -s ../job.sh out; ln -s .. up; ln -s d in; ln -s d/real near"
    id = ran(anywhere, shell_job(f"mkdir d; echo x >d/real; mkfifo pipe; {links}"), files={})

    assert anywhere.files(id) == {"d/real": 2}
    for name in ("out", "up/job.sh", "up/work/d/real", "in/real", "near", "pipe", "d", "absent", "absent/x"):
        assert "has no file" in refusal(anywhere.fetch, id, name)


def test_a_directory_that_was_replaced_by_a_link_is_not_entered(client):
    id = ran(client, shell_job("cd ..; rmdir work; ln -s . work"), files={})
    refusal(client.files, id)
    refusal(client.fetch, id, "job.sh")


@pytest.mark.parametrize("name", ["", "/abs", "../job.sh", "a/../b", "./a", "a/", "a\0", "\ud800", "x" * 256])
def test_a_name_stays_inside(client, name):
    refusal(client.submit, shell_job("true"), files={name: b""})
    assert client.jobs() == []
    refusal(client.fetch, client.submit(shell_job("true"), files={}).id, name)


def test_files_that_cannot_be_uploaded_leave_no_job_and_a_free_key(client, tmp_path):
    job = shell_job("true")
    assert "both a file and the folder" in refusal(client.submit, job, files={"a": b"", "a/b": b""})
    for key in (None, "k"):
        for path in (tmp_path / "absent", tmp_path):
            assert "no such file" in refusal(client.submit, job, key=key, files={"a": path})
    with pytest.raises(TypeError, match="bytes or a Path"):
        client.submit(job, files={"a": "text, or a path?"})
    assert client.jobs() == []
    ran(client, job, key="k", files={})


def test_a_key_covers_the_files_and_a_repeat_leaves_results_alone(client):
    job = shell_job("echo more >>a")
    id = ran(client, job, key="k", files={"a": b"1"})

    assert client.submit(job, key="k", files={"a": b"1"}).id == id
    assert fetched(client, id) == {"a": b"1more\n"}
    for files in ({"a": b"2"}, {"b": b"1"}, {}, None):
        assert "another job" in refusal(client.submit, job, key="k", files=files)


def test_each_submission_has_its_own_which_members_share_and_cleaning_takes(client, tmp_path):
    sweep = ran(client, loads(counting("cp given $0", 2)), files={"given": b"x"})
    other = ran(client, shell_job("ls -A >../listing; mv ../listing ."), files={})

    assert fetched(client, f"{sweep}.1") == {"given": b"x", "0": b"x", "1": b"x"}
    assert fetched(client, other) == {"listing": b""}
    client.clean(sweep, other)
    assert list(tmp_path.rglob("work")) == []


def test_a_job_in_the_callers_directory_has_no_files_to_fetch(client, tmp_path):
    (tmp_path / "mine").touch()
    id = ran(client, shell_job("true"))
    assert "no directory of its own" in refusal(client.files, id)
    refusal(client.fetch, id, "mine")
