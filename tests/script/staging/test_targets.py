"""A job replaces no file that reached its Target after it was submitted, unless it follows the sender."""

import os
import time
from dataclasses import replace

import pytest

from jsdl_lrms import Client, DataStaging, Flow, Refused, Sweep

from . import servers
from .support import AWKWARD, contents, fill, job, put_on_path

DELETE = {"delete_on_termination": True}
EVERY_SCHEME = pytest.mark.parametrize("base", ["file", "http", "ftp", "sftp", "rsync"], indirect=True)


def merging(name, target, first="true", files=("r",)):
    """It merges a directory into the Target. Each file there holds the job's name."""
    code = f'{first}; mkdir {name}; for file; do printf {name} >"{name}/$file"; done'
    made = job(code, DataStaging(file_name=name, target=target, **DELETE), name=name)
    arguments = [*made.application.arguments, "bash", *files]
    return replace(made, application=replace(made.application, arguments=arguments))


def when(path):
    return f"until [ -e {path} ]; do sleep 0.05; done"


@EVERY_SCHEME
def test_an_old_file_is_replaced_and_a_rivals_is_not(base, far, work, home, client_with):
    fill(far, {f"all/{AWKWARD}": "old"})
    client = client_with()
    late = client.submit(merging("b", f"{base}/all/", when(home / "go"), [AWKWARD, "b"]))
    (early,) = client.submit(merging("a", f"{base}/all/", files=[AWKWARD, "a"])).wait(timeout=120)
    (home / "go").touch()

    (status,) = late.wait(timeout=120)

    assert (early.state, status.reason) == ("finished", "stage-out")
    assert "since this job was submitted" in status.message
    assert contents(far / "all") == {AWKWARD: "a", "a": "a"}
    assert contents(work / "b") == {AWKWARD: "b", "b": "b"}


def test_neither_another_spelling_nor_another_store_hides_a_rival(far, work, home, client_with):
    (home / "link").symlink_to(far)
    sent = DataStaging(file_name="b", target=f"{home}/link/r", **DELETE)
    with Client("local", home=home / "other-store") as other:
        late = other.submit(job(f"{when(home / 'go')}; printf b >b", sent))
        early = client_with().submit(job("printf a >a", replace(sent, file_name="a", target=f"{far}/r")))
        early.wait(timeout=120)
        (home / "go").touch()
        assert late.wait(timeout=120)[0].reason == "stage-out"
    assert (contents(far), contents(work)) == ({"r": "a"}, {"b": "b"})


@pytest.mark.parametrize("before", [{}, {"r": "old"}])
def test_of_jobs_that_send_at_one_moment_one_succeeds(before, far, work, home, client_with, monkeypatch):
    fill(home, {"met": None} | {f"far/{name}": text for name, text in before.items()})
    meet = f"touch {home}/met/$$; until [ $(ls {home}/met | wc -l) -ge 3 ]; do sleep 0.01; done"
    put_on_path(monkeypatch, home, "cp", before=meet)
    put_on_path(monkeypatch, home, "mv", before="sleep 0.2")
    client = client_with()

    statuses = client.wait(*(client.submit(merging(name, f"{far}/")).id for name in "abc"), timeout=120)

    (winner,) = (each.name for each in statuses if each.state == "finished")
    assert contents(far) == {"r": winner}
    assert contents(work) == {f"{name}/r": name for name in "abc" if name != winner}


@EVERY_SCHEME
def test_a_job_replaces_what_those_that_it_follows_sent(base, far, home, client_with):
    client = client_with()
    first = client.submit(merging("a", f"{base}/", when(home / "go"), [AWKWARD]))
    between = client.submit(job("true"), after=first.id)
    last = client.submit(merging("b", f"{base}/", files=[AWKWARD]), after_any=between.id)
    (home / "go").touch()
    assert (last.wait(timeout=120)[0].state, contents(far)) == ("finished", {AWKWARD: "b"})


def test_a_single_file_too(far, client_with):
    jobs = [job(f"printf {n} >{n}", DataStaging(file_name=n, target=f"{far}/r"), name=n) for n in "ab"]
    statuses = client_with().submit(Flow(jobs, "a ; b")).wait(timeout=120)
    assert ([each.state for each in statuses], contents(far)) == (["finished"] * 2, {"r": "b"})


def test_cleaning_waits_for_a_follower_that_may_replace_what_was_sent(far, home, client_with):
    client = client_with()
    first = client.submit(merging("a", f"{far}/", when(home / "go")))
    last = client.submit(merging("b", f"{far}/", when(home / "end")), after=first.id)
    (home / "go").touch()
    first.wait(timeout=120)

    with pytest.raises(Refused, match="may yet read its records"):
        client.clean(first.id)
    (home / "end").touch()

    assert (last.wait(timeout=120)[0].state, contents(far)) == ("finished", {"r": "b"})
    assert client.clean(first.id) == [first.id]


def test_an_old_file_is_replaced_whatever_date_it_was_given(far, run):
    for name, date in {"future": time.time() + 3600, "past": 1}.items():
        fill(far, {name: "old"})
        os.utime(far / name, (date, date))
    status = run(merging("a", f"{far}/", files=["future", "past"]))
    assert (status.state, contents(far)) == ("finished", {"future": "a", "past": "a"})


def test_but_not_what_another_branch_of_its_flow_sent(far, work, client_with):
    waits = job(f'until [ "$(cat {far}/r)" = b ]; do sleep 0.05; done', name="waits")
    jobs = [waits, *(merging(name, f"{far}/") for name in "abc")]

    statuses = client_with().submit(Flow(jobs, "a ; (b || (waits ; c))")).wait(timeout=120)

    assert {each.name: each.reason for each in statuses if each.reason} == {"c": "stage-out"}
    assert (contents(far), contents(work)) == ({"r": "b"}, {"c/r": "c"})


@pytest.mark.parametrize("workers", [None, 2])
def test_members_replace_old_files_but_not_one_anothers(workers, far, work, client_with):
    fill(far, {"r": "old"})
    client, one = client_with(), job("mkdir d{index}; printf {index} >d{index}/r")
    sweep = Sweep(
        replace(one, data_staging=[DataStaging(file_name="d{index}", target=f"{far}/", **DELETE)]), range(2)
    )
    members = client.submit(sweep, workers=workers)
    follower = client.submit(job("cat r >seen", working_directory=str(far)), after_any=members.id)
    last = client.submit(merging("a", f"{far}/"), after=follower.id)

    assert last.wait(timeout=120)[0].state == "finished"
    winner, loser = sorted("01", key=lambda index: index != contents(far)["seen"])
    reasons = [each.reason for each in members.wait(timeout=120)]
    assert (reasons[int(winner)], reasons[int(loser)]) == (None, "stage-out")
    assert (contents(far)["r"], contents(work)) == ("a", {f"d{loser}/r": loser})


@pytest.mark.parametrize("workers", [None, 1])
def test_members_that_run_again_replace_their_own_files_but_not_those_of_the_rest(
    workers, far, work, client_with
):
    client = client_with()
    # Two members meet at the name r. The third fails until it is mended, but sends its file even so.
    one = job("mkdir -p d{index}; cat mended - <<<{index} >d{index}/{name} || [ {name} = r ]")
    sent = DataStaging(file_name="d{index}", target=f"{far}/", **DELETE)
    rows = [{"index": str(index), "name": name} for index, name in enumerate("rrs")]
    first = client.submit(Sweep(replace(one, data_staging=[sent]), rows), workers=workers)
    reasons = [each.reason for each in first.wait(timeout=120)]
    winner = reasons.index(None)
    assert (set(reasons), contents(far)) == (
        {None, "stage-out", "exit-code"},
        {"r": f"{winner}\n", "s": "2\n"},
    )
    fill(work, {"mended": "new "})

    second = client.resubmit(first.id, failed=True)
    assert [each.reason for each in second.wait(timeout=120)] == ["stage-out", None]
    third = client.resubmit(second.id, failed=True)
    assert [each.reason for each in third.wait(timeout=120)] == ["stage-out"]
    assert contents(far) == {"r": f"{winner}\n", "s": "new 2\n"}


def test_a_newer_file_with_the_same_content_is_no_clash(far, work, run):
    status = run(merging("a", f"{far}/", f"printf a >{far}/r", ["r", "s"]))
    assert (status.state, contents(far), contents(work / "a")) == ("finished", *[{"r": "a", "s": "a"}] * 2)


@pytest.mark.parametrize("base", ["http", "ftp", "sftp", "rsync"], indirect=True)
@pytest.mark.parametrize("then", ["true", "touch -d 2020-01-01 o"], ids=["new", "backdated"])
def test_a_file_is_not_sent_to_itself_and_so_no_server_can_hide_that(base, then, far, run):
    sent = DataStaging(file_name="o", target=f"{base}/o", **DELETE)
    code = f"umask 0; printf 1 >o; {then}; stat -c '%i %.9Z' o >was"

    status = run(job(code, sent, working_directory=str(far)))

    now = (far / "o").stat()
    assert (status.state, (far / "o").read_text()) == ("finished", "1")
    assert (far / "was").read_text().replace(".", "").split() == [str(now.st_ino), str(now.st_ctime_ns)]


@pytest.mark.parametrize("target", ["o", ""])
def test_a_sites_command_that_leaves_the_very_file_untouched_does_not_cost_it(target, work, run):
    sent = DataStaging(file_name="o", target=f"sync://host{work}/{target}", **DELETE)
    status = run(job("printf 1 >o", sent), '[schemes.sync]\nsend = ["true", "{file}", "{uri}"]')
    assert (status.state, contents(work)) == ("finished", {"o": "1"})


def test_a_server_that_tells_nothing_gets_no_merged_file_replaced(web, far, work, run, monkeypatch):
    monkeypatch.setattr(servers._Web, "do_HEAD", lambda self: self._answer(405), raising=False)
    fill(far, {"r": "theirs", "named": "old"})
    named = DataStaging(file_name="a/r", target=f"{web.url}/named")
    merges = merging("a", f"{web.url}/")

    status = run(replace(merges, data_staging=[*merges.data_staging, named]))

    assert (status.reason, contents(work)) == ("stage-out", {"a/r": "a"})
    assert contents(far) == {"r": "theirs", "named": "a"}


@pytest.mark.parametrize(("base", "left"), [("ftp", {"a/r": "a"}), ("sftp", {})], indirect=["base"])
def test_a_merged_directory_stays_unless_the_scheme_keeps_rivals_out(base, left, far, work, run):
    assert run(merging("a", f"{base}/")).state == "finished"
    assert (contents(far), contents(work)) == ({"r": "a"}, left)
