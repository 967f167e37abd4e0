"""Jobs, elements and streams that meet at one file lose nothing."""

import pytest

from jsdl_lrms import DataStaging, Refused

from ...support import until
from .support import contents, ending, fill, job, put_on_path

DELETE = {"delete_on_termination": True}
NAMES = "abc"


@pytest.fixture
def together(client_with, home, monkeypatch):
    """Runs a job for each name. None places its file until all have looked at the target."""
    (home / "met").mkdir()
    meet = f"touch {home}/met/$$; until [ $(ls {home}/met | wc -l) -ge {len(NAMES)} ]; do sleep 0.01; done"
    put_on_path(monkeypatch, home, "cp", before=meet)

    def run(code, **fields):
        client = client_with()
        jobs = [job(code.format(name), DataStaging(file_name=name, **fields, **DELETE)) for name in NAMES]
        return [each.wait(timeout=120)[0] for each in [client.submit(each) for each in jobs]]

    return run


@pytest.mark.parametrize("has_links", [True, False])
def test_one_job_creates_a_target_and_the_others_keep_their_files(
    has_links, together, far, work, home, monkeypatch
):
    if not has_links:
        put_on_path(monkeypatch, home, "ln", before="case $3 in */data) exit 1;; esac")
    statuses = together("printf {0} >{0}", target=f"{far}/o", creation_flag="dontOverwrite")
    winner = contents(far)["o"]
    assert [each.reason for each in statuses] == [None if name == winner else "stage-out" for name in NAMES]
    assert contents(work) == {name: name for name in NAMES if name != winner}


def test_a_directory_that_appears_meanwhile_is_merged(together, far, home, monkeypatch):
    put_on_path(monkeypatch, home, "mv", before=f"mkdir -p {far}/all/sub; : >{far}/all/sub/theirs")
    statuses = together("mkdir -p {0}/sub; printf {0} >{0}/sub/{0}", target=f"{far}/all/")
    assert {each.state for each in statuses} == {"finished"}
    assert contents(far / "all/sub") == {name: name for name in NAMES} | {"theirs": ""}


def test_appends_take_turns(together, far, home, monkeypatch):
    slowly = 'case $2 in */data) head -c 1 "$2"; sleep 0.3; exec tail -c +2 "$2";; esac'
    put_on_path(monkeypatch, home, "cat", before=slowly)
    statuses = together("echo {0}{0} >{0}", target=f"{far}/all", creation_flag="append")
    assert {each.state for each in statuses} == {"finished"}
    assert {name: sorted(text.split()) for name, text in contents(far).items()} == {"all": ["aa", "bb", "cc"]}


def appending(far):
    return job(
        "printf 1 >o", DataStaging(file_name="o", target=f"{far}/all", creation_flag="append", **DELETE)
    )


def test_a_stale_lock_fails_the_job_and_keeps_its_file(far, work, home, run, monkeypatch):
    fill(far, before := {"all": "old", ".jsdl-all.lock": None})
    put_on_path(monkeypatch, home, "sleep", before='[ "$1" != 0.5 ] || exit 0')
    status = run(appending(far))
    assert (status.reason, contents(far), contents(work)) == ("stage-out", before, {"o": "1"})
    assert f"{far}/.jsdl-all.lock; if no job is writing the file, remove it" in status.message


def test_a_cancelled_append_frees_its_lock_and_leaves_no_half(far, home, client_with, monkeypatch):
    fill(far, {"all": "old"})
    put_on_path(
        monkeypatch,
        home,
        "cat",
        before=f"case $2 in */data) printf half; : >{home}/stalled; sleep 600;; esac",
    )
    submission = client_with().submit(appending(far))
    until((home / "stalled").exists)
    submission.cancel()
    assert (submission.wait(timeout=60)[0].state, contents(far)) == ("cancelled", {"all": "old"})


@pytest.mark.parametrize(
    "targets", [("/t/", "file:///t/"), ("/t/", "file:///t/./%72"), ("http://example.org/t/",) * 2]
)
def test_two_files_with_one_target_are_refused(targets, client_with):
    stagings = [DataStaging(file_name=f"{name}/r", target=to) for name, to in zip("ab", targets, strict=True)]
    with pytest.raises(Refused, match="a/r and b/r go to the same place"):
        client_with().script(job("true", *stagings))


@pytest.mark.parametrize("base", ["file", "http"], indirect=True)
def test_directories_share_a_target_unless_their_files_meet(base, far, work, run):
    stagings = [DataStaging(file_name=name, target=f"{base}/", **DELETE) for name in NAMES]
    status = run(job("mkdir a b c; printf a >a/r; printf b >b/r; printf c >c/s", *stagings))
    assert (status.reason, contents(far), contents(work)) == ("stage-out", {"r": "a", "s": "c"}, {"b/r": "b"})


@pytest.mark.parametrize("stream", ["output", "error"])
def test_a_stream_that_is_staged_in_is_refused(stream, client_with):
    with pytest.raises(Refused, match="would be emptied"):
        client_with().script(job("true", DataStaging(file_name="log", source=b"1"), **{stream: "./log"}))


@pytest.mark.parametrize("name", ["d", "d/log"])
def test_a_stream_empties_nothing_that_was_staged_in(name, far, work, run):
    fill(far, {"d/log": "history"})
    staging = DataStaging(file_name=name, source=f"{far}/{name}", target=f"{far}/{name}")
    status = run(job("true", staging, output=f"{work}/d/log"))
    assert (*ending(status), contents(far)) == ("failed", "stage-in", {"d/log": "history"})
    assert "would be emptied" in status.message


@pytest.mark.parametrize("base", ["http", "sftp"], indirect=True)
@pytest.mark.parametrize("name", ["d", "d/o"])
def test_a_target_that_leads_back_is_not_deleted(name, base, far, run):
    stagings = [
        DataStaging(file_name=name, target=f"{base}/{name}", **DELETE),
        DataStaging(file_name="p", target=f"{base}/q", **DELETE),
    ]
    status = run(job("umask 0; mkdir d; printf 1 | tee d/o p", *stagings, working_directory=str(far)))
    assert (status.state, contents(far)) == ("finished", {"d/o": "1", "q": "1"})


@pytest.mark.parametrize("sent", [None, "d", "d/log"])
def test_a_directory_stays_while_it_holds_the_only_output(sent, far, work, run):
    fill(far, {"given/in": "1"})
    stagings = [DataStaging(file_name="d", source=f"{far}/given", **DELETE)]
    stagings += [DataStaging(file_name=sent, target=f"{far}/back/")] if sent else []
    assert run(job("printf said", *stagings, output="d/log")).state == "finished"
    assert contents(work) == ({} if sent else {"d/in": "1", "d/log": "said"})
    assert contents(far).get("back/log") == ("said" if sent else None)
