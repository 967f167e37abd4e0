"""What PBS's attributes of a job, and its words in the job's log, stand for."""

from dataclasses import replace

import pytest

from jsdl_lrms.backends.pbs.arrays import as_a_job
from jsdl_lrms.backends.pbs.qstat import status_of
from jsdl_lrms.model.tracking import WaitReason
from jsdl_lrms.transports.base import Reply

from .replay import backend, handle, recorded

STATES = recorded("states")


@pytest.mark.parametrize(
    ("case", "state", "reason"),
    [
        ("success", "finished", None),
        ("exit 3", "failed", None),
        ("exit 255", "failed", None),
        ("missing command", "failed", None),
        ("missing shell", "failed", None),
        ("script dies of KILL", "failed", "signal"),
        ("script dies of TERM", "failed", "signal"),
        ("script dies of SEGV", "failed", "signal"),
        ("program dies of KILL", "failed", "signal"),
        ("sent USR1", "failed", "signal"),
        ("walltime, exits 0", "failed", "time-limit"),
        ("deleted while queued", "cancelled", "user"),
        ("deleted while running", "cancelled", "user"),
        ("deleted by force", "cancelled", "user"),
        ("dependency not met", "cancelled", "dependency"),
        ("dependency removed", "cancelled", "dependency"),
        ("dependency not met, held", "cancelled", "dependency"),
        ("rejected by a routing queue", "failed", "setup"),
        ("preempted by deletion", "failed", "preempted"),
        ("running as its reservation ends", "cancelled", None),
        ("queued as its reservation ends", "cancelled", None),
        ("host lost", "failed", "node-failure"),
        ("other host lost, exit 0", "failed", "node-failure"),
        ("host lost, requeued", "pending", None),
        ("rerun", "running", None),
        ("exiting", "running", None),
        ("waits for a job", "pending", None),
        ("held", "held", None),
        ("suspended", "suspended", None),
    ],
)
def test_states(case, state, reason):
    seen = status_of("1.head", STATES[case])

    assert (seen.state, seen.reason) == (state, reason)


def test_a_deleted_job_whose_exit_status_is_0_is_cancelled():
    job = STATES["deleted while running"] | {"Exit_status": "0"}

    assert status_of("1.head", job).state == "cancelled"


def test_a_job_that_waits_for_another_can_be_held_by_its_owner_too():
    seen = status_of("1.head", STATES["waits for a job"] | {"Hold_Types": "su"})

    assert (seen.state, seen.message) == ("held", "held by its owner")


def test_a_state_that_is_not_known_is_no_ending():
    assert status_of("1.head", {"job_state": "Z", "substate": "92"}).state == "unknown"


@pytest.mark.parametrize(
    ("comment", "never"),
    [
        ("Can Never Run: Not enough total nodes available", True),
        ("Not Running: Insufficient amount of resource: mem (R: 1tb A: 96gb T: 96gb)", True),
        ("Not Running: Insufficient amount of queue resource: ncpus (R: 1 A: 0 T: 1)", False),
        ("Not Running: Not enough free nodes available", False),
    ],
)
def test_a_waiting_job_says_whether_it_can_ever_start(comment, never):
    seen = status_of("1.head", {"job_state": "Q", "comment": comment})

    assert ("never" in seen.message, comment.partition(": ")[2] in seen.message) == (never, True)
    assert seen.wait_reason == (WaitReason.NEVER if never else None)


def test_a_forgotten_job_is_judged_by_the_last_attempt_in_its_log(tmp_path):
    job, log = handle("t", "5.head", tmp_path), tmp_path / "5.head.OU"
    assert backend().recall(job) is None

    log.write_text("=>> PBS: job killed: walltime 11 exceeded limit 5\n")
    assert backend().recall(job).reason == "time-limit"

    log.write_text(f"{log.read_text()}jsdl: attempt 2\n")
    assert backend().recall(job) is None


@pytest.mark.parametrize(
    ("case", "state", "reason", "wait_reason"),
    [
        ("member that waits for a job", "pending", None, WaitReason.DEPENDENCY),
        ("member that can never run", "pending", None, WaitReason.NEVER),
        ("member whose dependency is not met", "cancelled", "dependency", None),
        ("member rejected by a routing queue", "failed", "setup", None),
        ("member deleted while held", "cancelled", "user", None),
        ("member preempted by deletion", "failed", "preempted", None),
    ],
)
def test_states_of_an_arrays_members(case, state, reason, wait_reason):
    seen = status_of(
        "1[0].head", as_a_job(STATES[case], {"array_state_count": "Queued:0 Exiting:0 Expired:0 "})
    )

    assert (seen.state, seen.reason, seen.wait_reason) == (state, reason, wait_reason)
    assert "finished" not in seen.message


def test_members_that_were_deleted_one_by_one_do_not_take_their_arrays_ending():
    member = STATES["member whose dependency is not met"]

    assert as_a_job(member, {"array_state_count": "Queued:0 Running:0 Exiting:0 Expired:2 "}) is None


def test_only_a_job_that_waits_for_another_says_so():
    waits = {
        case for case, job in STATES.items() if status_of("1.head", job).wait_reason == WaitReason.DEPENDENCY
    }

    assert waits == {"waits for a job"}


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("rejected by a routing queue", "the routing queue router"),
        ("preempted by deletion", "(PBS: terminated by Scheduler@head.cluster.test)"),
        ("deleted while running", "(PBS: terminated by alice@head)"),
        ("deleted while queued", "(PBS: Can Never Run: "),
        ("running as its reservation ends", "the reservation R50"),
        ("walltime, exits 0", "(PBS: exceeded resource walltime, exit status -29)"),
    ],
)
def test_an_ending_keeps_its_evidence(case, words):
    assert words in status_of("1.head", STATES[case]).message


@pytest.mark.parametrize(
    "job",
    [
        STATES["dependency not met"] | {"depend": "beforeok:2.head"},
        STATES["rejected by a routing queue"] | {"etime": "Tue Dec 29 10:39:33 2026"},
        STATES["exit 3"] | {"Exit_status": "-19"},
        STATES["exit 3"] | {"Exit_status": "-99"},
        STATES["exit 3"] | {"comment": f"Job run at 11:48 on {'(node1:ncpus=1)+' * 300}(node2:ncpus=1)"},
    ],
    ids=["only others depend on it", "it was eligible", "a hook", "a status of the future", "a cut comment"],
)
def test_an_ending_with_no_evidence_has_no_reason(job):
    seen = status_of("1.head", job)

    assert (seen.state, seen.reason) == ("failed", None)


def test_its_owner_can_delete_a_job_in_a_reservation():
    assert status_of("1.head", STATES["deleted while running"] | {"queue": "R50"}).reason == "user"


@pytest.mark.parametrize(
    ("status", "used", "reason"),
    [
        ("271", {"walltime": "00:01:12"}, "time-limit"),
        ("271", {"walltime": "00:00:59"}, "signal"),
        ("139", {"walltime": "00:01:12"}, "signal"),
        ("137", {"diag_messages": "'Cgroup mem limit exceeded: '"}, "out-of-memory"),
        ("3", {"diag_messages": "'Cgroup mem limit exceeded: '"}, None),
    ],
)
def test_a_limit_that_pbs_enforced_by_a_plain_signal(status, used, reason):
    """The attributes are as the sources of PBS 20 and of the cgroup hook write them."""
    job = STATES["exit 3"] | {"Exit_status": status, "Resource_List.walltime": "00:01:00"}
    job |= {f"resources_used.{name}": value for name, value in used.items()}

    assert status_of("1.head", job).reason == reason


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        ("no newline=>> PBS: job killed: mem 307200kb exceeded limit 51200kb\n", "out-of-memory"),
        ("=>> PBS: job killed: node 1 (node3) requested job die, code 15009\n", "node-failure"),
        ("Cgroup mem limit exceeded: oom-kill:constraint=CONSTRAINT_MEMCG,task=a.out\n", "out-of-memory"),
        (
            "jsdl: exit code 137, which stands for the signal KILL\nCgroup memsw limit exceeded: ",
            "out-of-memory",
        ),
        ("Cgroup mem limit exceeded: \n", None),
        ("jsdl: exit code 3\nCgroup mem limit exceeded: \n", None),
    ],
)
def test_the_log_tells_of_a_kill_but_not_of_a_limit_that_was_only_touched(tmp_path, log, reason):
    (tmp_path / "5.head.OU").write_text(log)

    seen = backend().recall(handle("t", "5.head", tmp_path))

    assert (seen and seen.reason) == reason


@pytest.mark.parametrize(
    ("stage", "reachable", "states"),
    [
        ("live", True, ["held"]),
        ("live", False, ["pending"]),
        ("ended", True, ["finished"]),
        ("ended", False, []),
    ],
)
def test_a_job_that_has_moved_is_followed_to_the_other_server(stage, reachable, states):
    recording = f"moved-{stage}"
    id = recorded(recording)["ids"]["moved"]
    pbs = backend(recording)
    if not reachable:
        (remote,) = (argv for argv in pbs.transport.replies if "@" in argv[-1])
        pbs.transport.replies[remote] = Reply(255, "", "qstat: cannot connect to server far (errno=15010)\n")

    found = pbs.query([handle("moved", id)])

    assert [each.state for each in found.get("moved", [])] == states


def test_the_log_shows_that_a_forgotten_member_was_started_again(tmp_path):
    member = replace(handle("t.0", "5[0].head", tmp_path / "0"), index=0)
    (tmp_path / "5[0].head.OU").write_text(
        "jsdl: this job has been started before, so this copy does nothing\n"
    )

    assert backend().recall(member).exit_code == 75
