"""What is asked of the scheduler before anything is submitted."""

import json
import re
import shutil

import pytest

from jsdl_lrms import Resources, dumps

from ..support import document, shell_job

PLACED = shell_job("true", Resources(candidate_hosts=["n1"]))


def nothing_was_submitted(user):
    return not user.run("squeue", "--me", "--noheader").stdout and not user.jsdl("list", "--json").stdout


def in_place_of_sinfo(user, code):
    user.write("sinfo", f"#!/bin/bash\n{code}\n", 0o755)
    return {"PATH": f"{user.home}:{user.environment['PATH']}"}


def test_check_passes_a_job_that_could_run(user):
    answer = json.loads(user.jsdl("explain", "--check", "--json", user.save(PLACED)).stdout)
    assert "n1" in answer["check"]
    assert nothing_was_submitted(user)


@pytest.mark.parametrize(
    ("resources", "said"),
    [
        (Resources(individual_cpu_count=17), "CPU|configuration"),
        (Resources(queue="absent"), "partition"),
        (Resources(queue="short", wall_time=601), "short"),
    ],
)
def test_check_refuses_a_job_that_only_the_scheduler_knows_to_be_impossible(user, resources, said):
    file = user.save(shell_job("true", resources))
    refused = user.jsdl("explain", "--check", file, expect=2)
    assert refused.stderr.startswith(f"{file}: ")
    assert re.search(said, refused.stderr)
    assert "ELEMENT" in refused.stdout


def test_check_needs_an_answer(laptop):
    laptop.jsdl("explain", "--check", "--backend", "slurm", laptop.save(shell_job("true")), expect=3)


def test_a_submission_asks_for_the_nodes_once_and_a_repeated_key_not_at_all(user):
    logged = in_place_of_sinfo(user, f'echo "$*" >>~/asked; exec {shutil.which("sinfo")} "$@"')
    ids = {user.submit(PLACED, "--key", "k", env=logged) for _ in range(2)}
    asked = (user.home / "asked").read_text().splitlines()
    assert len(ids) == 1
    assert len(asked) == len(set(asked)) > 0


def test_a_silent_scheduler_is_reported_once(user):
    failed = user.jsdl("submit", user.save(PLACED), env=in_place_of_sinfo(user, "exit 1"), expect=3)
    assert len(failed.stderr.splitlines()) == 1


def test_nothing_is_submitted_if_any_document_is_refused(user):
    files = [user.save(PLACED), user.save(document("")), "absent.jsdl"]
    said = user.jsdl("submit", *files, expect=2).stderr
    assert [str(file) in said for file in files] == [False, True, True]
    assert nothing_was_submitted(user)


def test_explain_gives_up_early_on_a_scheduler_that_hangs(jsdl, tmp_path, monkeypatch):
    (tmp_path / "sinfo").write_text("#!/bin/sh\nexec sleep 600\n")
    (tmp_path / "sinfo").chmod(0o755)
    (tmp_path / "job.jsdl").write_text(dumps(PLACED))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setattr("jsdl_lrms.compile.compiler._OFFLINE_TIMEOUT", 1)
    said = jsdl("explain", "--backend", "slurm", "job.jsdl").stderr
    assert re.search(r"\b1 s.*planning without knowing the nodes", said)
