"""What must hold of `submit_many` on every back end. A subclass gives `user` and `backend`."""

import json
import sys

import pytest

from jsdl_lrms import Resources

from ...compile.sweeps.members import TEXTS
from ...compile.sweeps.support import statuses
from ...support import shell_job, until

_CALLER = """if True:
    import json, sys
    from jsdl_lrms import Client, JsdlError, PartlySubmitted, load
    files, keys = json.load(sys.stdin)
    try:
        outcomes = Client(site="./site.toml").submit_many(map(load, files), keys)
    except PartlySubmitted as error:
        outcomes = error.outcomes
    except JsdlError as error:
        outcomes = [error]
    print(json.dumps([
        [type(each).__name__, getattr(each, "submission", None)] if isinstance(each, JsdlError) else each.id
        for each in outcomes
    ]))
"""


def submit_many(user, jobs, keys=None, **options):
    """Each job's id, or else its error's class and id. An error of the whole call comes alone."""
    order = json.dumps([[str(user.save(job)) for job in jobs], keys])
    return json.loads(user.run(sys.executable, "-c", _CALLER, stdin=order, **options).stdout or "null")


def marking(number, resources=None):
    """A job that adds its number to the file `ran`, and exits with it."""
    return shell_job(f"echo {number} >>ran; exit {number}", resources)


def ran(user):
    return sorted(map(int, (user.home / "ran").read_text().split()))


def batches(ids):
    """How many of the ids each stored record has."""
    records = [id.partition(".")[0] for id in ids]
    return [records.count(each) for each in dict.fromkeys(records)]


class Batches:
    backend = ""

    @pytest.fixture(autouse=True)
    def _site(self, user):
        user.write("site.toml", f'backend = "{self.backend}"\nmax_array_size = 4\ngrace = 2\n')

    def test_each_document_keeps_its_own_name_directory_output_and_status(self, user):
        def job(number, text):
            user.run("mkdir", f"in-{number}")
            return shell_job(
                f'printf "[%s]" "$V"; echo "${{PWD##*/}}" >&2; exit {number}',
                name=f"job {number}",
                environment={"V": text},
                working_directory=f"in-{number}",
                output=f"out/{number}x.txt",
            )

        ids = submit_many(user, [job(*each) for each in enumerate(TEXTS)])

        assert batches(ids) == [4, 3]
        ended = statuses(user, "wait", *ids)
        assert [(each["id"], each["submission"], each["name"], each["exit_code"]) for each in ended] == [
            (id, id, f"job {number}", number) for number, id in enumerate(ids)
        ]
        assert [(user.home / f"in-{n}/out/{n}x.txt").read_text() for n in range(7)] == [
            f"[{text}]" for text in TEXTS
        ]
        assert user.jsdl("logs", ids[2]).stdout == f"[{TEXTS[2]}]"
        assert user.jsdl("logs", "--stderr", ids[5]).stdout == "in-5\n"
        listing = user.jsdl("list").stdout
        assert all(id in listing for id in ids)

    def test_one_is_cancelled_and_cleaned_while_the_others_go_on(self, user):
        # bash prints "Terminated" if its sleep is stopped first, and `clean` keeps a job that has output.
        gate = "until [ -e go ]; do sleep 0.1; done 2>/dev/null"
        waiting = [shell_job(f": >began-{n}; {gate}; exit {n}") for n in range(3)]
        ids = submit_many(user, waiting, ["a", "b", "c"])
        first = int(until(lambda: sorted(user.home.glob("began-*")))[0].name[-1])
        others = [number for number in range(3) if number != first]

        user.jsdl("cancel", ids[first])
        assert (batches(ids), user.wait(ids[first])["reason"]) == ([3], "user")
        assert user.jsdl("clean").stdout.split() == [ids[first]]
        assert submit_many(user, [waiting[first]], ["abc"[first]]) == [["Refused", None]]
        user.write("go", "")

        assert [user.wait(ids[number])["exit_code"] for number in others] == others
        user.jsdl("clean")
        assert not [*user.home.glob("store/jobs/*"), *user.home.glob("store/submissions/*")]

    def test_a_job_can_follow_one_that_is_packed(self, user):
        ids = submit_many(user, [shell_job(f"until [ -e go ]; do sleep 0.1; done; exit {n}") for n in (0, 1)])
        followers = [user.submit(marking(0), "--site", "./site.toml", "--after", id) for id in ids]
        assert len(statuses(user, "list")) == 4

        user.write("go", "")

        assert [user.wait(id)["state"] for id in followers] == ["finished", "cancelled"]
        assert ran(user) == [0]

    def test_a_key_is_the_same_key_singly_and_among_many(self, user):
        jobs = [marking(number) for number in range(5)]
        alone = user.submit(jobs[0], "--site", "./site.toml", "--key", "k0")
        ids = submit_many(user, [*jobs[:3], jobs[1]], ["k0", "k1", "k2", "k1"])

        again = submit_many(user, jobs[::-1], [f"k{number}" for number in range(5)][::-1])

        assert (ids[0], ids[3], again[2:]) == (alone, ids[1], ids[2::-1])
        assert user.submit(jobs[2], "--site", "./site.toml", "--key", "k2") == ids[2]
        assert batches(again) == [2, 2, 1]
        assert [each["exit_code"] for each in statuses(user, "wait", *again)] == [4, 3, 2, 1, 0]
        assert ran(user) == [0, 1, 2, 3, 4]

    def test_jobs_of_other_shapes_go_apart_and_get_what_they_asked(self, user):
        def job(number, threads, limit):
            code = f"echo {number} $OMP_NUM_THREADS"
            return shell_job(code, Resources(wall_time=limit), environment={"OMP_NUM_THREADS": threads})

        asked = [("1", 60), ("2", 60), ("1", 60), ("1", 90), ("2", 60)]

        ids = submit_many(user, [job(number, *each) for number, each in enumerate(asked)])

        user.jsdl("wait", *ids)
        assert batches(ids) == [2, 2, 1]
        assert [user.jsdl("logs", id).stdout.split() for id in ids] == [
            [str(number), threads] for number, (threads, _) in enumerate(asked)
        ]
