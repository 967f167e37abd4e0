"""Jobs that run together share no file, also where only the node can tell."""

import random
from contextlib import suppress

import pytest

from jsdl_lrms import DataStaging, Refused

from ...support import until
from .support import contents, ending, fill, job

DELETE = {"delete_on_termination": True}


@pytest.fixture
def meet(client_with, work, home):
    """Runs a second job while the first does. It enters by a link, which only the node follows."""
    (home / "link").symlink_to(work)

    def run(first, second, code="true"):
        client = client_with()
        waits = f": >{home}/ready; until [ -e {home}/go ]; do sleep 0.05; done; {code}"
        one = client.submit(job(waits, *first.pop("staged", ()), **first))
        until((home / "ready").exists)
        other = job(code, *second.pop("staged", ()), working_directory=str(home / "link"), **second)
        (later,) = client.submit(other).wait(timeout=120)
        (home / "go").touch()
        return one.wait(timeout=120)[0], later

    return run


def staged(name="f", **fields):
    return {"staged": [DataStaging(file_name=name, **fields)]}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (staged(source=b"mine"), staged(source=b"other", **DELETE)),
        (staged(source=b"mine"), {"error": "f"}),
        (staged(source=b"mine", target=""), staged(source=b"mine")),
        (staged(source=b"mine"), staged(".", target="")),
        (staged(source=b"mine") | {"output": "d/o"}, staged("d", **DELETE)),
    ],
    ids=["sources", "stream", "sent", "above", "scratch"],
)
def test_the_later_fails_before_it_touches_anything(first, second, meet, work):
    one, later = meet(first, second)

    assert (one.state, ending(later)) == ("finished", ("failed", "setup"))
    assert f"job {one.id} is using {work}/" in later.message
    assert contents(work)["f"] == "mine"


@pytest.mark.parametrize(
    ("use", "left"),
    [
        (staged(source=b"1") | {"output": "/dev/null"}, {"f": "1"}),
        (staged(source=b"1", creation_flag="append"), {"f": "11"}),
        (staged(source=b"1", **DELETE), {}),
    ],
    ids=["same source", "appending", "deleted"],
)
def test_some_uses_are_no_clash(use, left, meet, work, tmp_path):
    statuses = meet(dict(use), dict(use), "test -s f")

    assert ([each.state for each in statuses], contents(work)) == (["finished"] * 2, left)
    assert sorted(path.name for path in (tmp_path / "store/jobs").iterdir()) == sorted(
        it.id for it in statuses
    )


def test_a_file_is_not_deleted_under_a_job_that_still_uses_it(client_with, work, home):
    client = client_with()

    def started(name, **options):
        code = f": >{home}/{name}; until [ -e {home}/{name}-go ]; do sleep 0.05; done; test -s f"
        submission = client.submit(job(code, DataStaging(file_name="f", source=b"1", **options)))
        until((home / name).exists)
        return submission

    for name, submission in {"a": started("a", **DELETE), "b": started("b")}.items():
        (home / f"{name}-go").touch()
        assert submission.wait(timeout=120)[0].state == "finished"


def random_job(chance, name, far, ledger, directories):
    """It passes its input on as its result, and notes in the ledger that it wrote it."""
    source, result = chance.choice(["in-1", "in-2", f"in-{name}"]), chance.choice(["r-1", "r-2", f"r-{name}"])
    writes, fails = chance.random() < 0.8, chance.random() < 0.3
    code = f"echo {name}; sleep 0.{chance.randrange(4)}"
    code += f"; cat {source} >{result}; echo {name} >>{ledger}" * writes + "; exit 3" * fails
    sent = DataStaging(
        file_name=result,
        target=f"{far}/{chance.choice([name, name, 'old'])}",
        creation_flag=chance.choice(["overwrite", "append", "dontOverwrite"]),
        delete_on_termination=chance.random() < 0.5,
    )
    given = DataStaging(
        file_name=source, source=f"<{name}>".encode(), delete_on_termination=chance.random() < 0.5
    )
    output = chance.choice([None, "out", f"out-{name}"])
    return job(code, given, sent, output=output, name=name, working_directory=chance.choice(directories))


@pytest.mark.parametrize("seed", range(3))
def test_random_jobs_in_one_directory_mix_and_lose_nothing(seed, client_with, far, work, home):
    chance, client, ledger = random.Random(seed), client_with(), home / "ledger"
    fill(home, {"far/old": "<old>", "work/r-1": "<stale>", "work/bystander": "<bystander>", "ledger": ""})
    (home / "link").symlink_to(work)
    jobs, statuses = {}, {}
    for wave in range(3):
        ids = []
        for name in (f"j{wave}{number}" for number in range(5)):
            jobs[name] = random_job(chance, name, far, ledger, [str(work), str(home / "link")])
            with suppress(Refused):
                ids.append(client.submit(jobs[name]).id)
        statuses |= {status.name: status for status in client.wait(*ids, timeout=240)}
        if chance.random() < 0.7:
            client.clean()

    writers, kept = ledger.read_text().split(), {status.id for status in client.jobs()}
    finished = [name for name, status in statuses.items() if status.state == "finished"]
    sent, targets = {name: each.data_staging[1] for name, each in jobs.items()}, contents(far)
    everywhere = "".join([*targets.values(), *contents(work).values()])
    replaces_old = {
        name
        for name in finished
        if sent[name].creation_flag == "overwrite" and sent[name].target.endswith("/old")
    }

    assert finished
    assert "<bystander>" in everywhere
    assert "<old>" in targets["old"] or replaces_old
    assert "<stale>" not in "".join(targets.values())
    for name in finished:
        assert name in writers
        if sent[name].target.endswith("/old"):
            assert f"<{name}>" in targets["old"] or replaces_old - {name}
        else:
            assert targets[name] == f"<{name}>"
    for place, name in enumerate(writers):
        is_rewritten = any(sent[later].file_name == sent[name].file_name for later in writers[place + 1 :])
        is_replaced = sent[name].target.endswith("/old") and replaces_old - {name}
        assert f"<{name}>" in everywhere or is_rewritten or is_replaced, name
    for name, status in statuses.items():
        if status.exit_code is not None and status.id in kept:
            with suppress(Refused):
                assert b"".join(client.logs(status.id)) == f"{name}\n".encode()


def random_merger(chance, name, targets, gate):
    """It makes a directory of files that hold its name, waits at the gate, and merges them into a Target."""
    files = [name, *chance.sample(["a", "b", "c", "sub/d", "sub/e"], chance.randrange(3))]
    code = f"mkdir -p {name}/sub; " + "".join(f"printf {name} >{name}/{each}; " for each in files)
    code += f"until [ -e {gate} ]; do sleep 0.05; done; sleep 0.{chance.randrange(3)}"
    sent = DataStaging(
        file_name=name,
        target=chance.choice(targets),
        creation_flag=chance.choice(["overwrite"] * 3 + ["dontOverwrite"]),
        delete_on_termination=chance.random() < 0.8,
    )
    return job(code + "; exit 3" * (chance.random() < 0.2), sent, name=name), files


@pytest.mark.parametrize("seed", range(3))
def test_random_directories_at_one_target_replace_only_what_came_before(seed, client_with, far, work, home):
    chance, client = random.Random(seed), client_with()
    fill(far, {"a": "old", "sub/d": "old", "bystander": "old"})
    (home / "link").symlink_to(far)
    for wave in range(2):
        before, gate, jobs, ids, follows = contents(far), home / f"go{wave}", {}, {}, {}
        for name in (f"j{wave}{number}" for number in range(6)):
            jobs[name] = random_merger(chance, name, [f"{far}/", f"{home}/link/"], gate)
            first = chance.sample(sorted(ids), bool(ids) and chance.random() < 0.4)
            follows[name] = {each for direct in first for each in (direct, *follows[direct])}
            ids[name] = client.submit(jobs[name][0], after_any=[ids[each] for each in first]).id
        gate.touch()
        finished = {it.name for it in client.wait(*ids.values(), timeout=240) if it.state == "finished"}
        if chance.random() < 0.7:
            client.clean()

        there, here = contents(far), contents(work)
        replacing = {name for name in jobs if jobs[name][0].data_staging[0].creation_flag == "overwrite"}
        assert finished
        for name, (_, files) in jobs.items():
            for file in files:
                is_delivered = there.get(file) == name or name in follows.get(there.get(file), ())
                assert is_delivered or (name not in finished and here.get(f"{name}/{file}") == name)
        for file, text in before.items():
            assert text is None or there[file] == text or there[file] in replacing
