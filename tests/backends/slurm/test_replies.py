"""Every state, and every kind of reply from sbatch."""

from datetime import UTC, datetime

import pytest

from jsdl_lrms import OutcomeUnknown, Refused, TryLater, Unreachable
from jsdl_lrms.backends.postponed import TooManyJobs
from jsdl_lrms.backends.slurm.lookup import look_up
from jsdl_lrms.backends.slurm.queries import FIELD, ROW, read_sacct, read_squeue
from jsdl_lrms.backends.slurm.sbatch import read_acceptance
from jsdl_lrms.model.tracking import Handle, NativeId, WaitReason
from jsdl_lrms.transports.base import Reply

FAILED = "sbatch: error: Batch job submission failed: "
POLICY = "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
STATES = {
    ("pending", None): "PENDING CONFIGURING POWER_UP_NODE REQUEUED REQUEUE_FED EXPEDITING",
    ("held", None): "REQUEUE_HOLD RESV_DEL_HOLD SPECIAL_EXIT",
    ("running", None): "RUNNING RESIZING SIGNALING UPDATE_DB COMPLETING STAGE_OUT",
    ("suspended", None): "SUSPENDED STOPPED",
    ("finished", None): "COMPLETED",
    ("cancelled", None): "CANCELLED",
    ("failed", None): "FAILED",
    ("failed", "time-limit"): "TIMEOUT",
    ("failed", "out-of-memory"): "OUT_OF_MEMORY",
    ("failed", "node-failure"): "NODE_FAIL BOOT_FAIL RECONFIG_FAIL",
    ("failed", "preempted"): "PREEMPTED",
    ("failed", "deadline"): "DEADLINE",
    ("failed", "setup"): "LAUNCH_FAILED",
    # A federation's sibling runs a revoked job, so it has not ended.
    ("unknown", None): "REVOKED OUT_OF_ME+ SOMETHING_NEW",
}


def status_of(state, why="None", status="0:0", nodes="n1"):
    text = (
        FIELD.join(["7", state, why, status, "N/A", "N/A", "0", "N/A", nodes, "", "", "", "(null)", "/home"])
        + f"{ROW}\n"
    )
    (row,), unreadable = read_squeue(Reply(0, text, ""), None)
    assert not unreadable
    return row.status


@pytest.mark.parametrize(("name", "ours"), [(name, ours) for ours in STATES for name in STATES[ours].split()])
def test_every_state_has_its_meaning_and_keeps_its_name(name, ours):
    seen = status_of(name)

    assert (seen.state, seen.reason, seen.native_state) == (*ours, name)


@pytest.mark.parametrize(
    ("row", "state", "reason", "exit_code"),
    [
        (("PENDING", "JobHeldAdmin"), "held", None, None),
        (("PENDING", "launch failed requeued held"), "held", None, None),
        (("PENDING", "job requeued in held state"), "held", None, None),
        (("PENDING", "ReqNodeNotAvail, UnavailableNodes:threshold1"), "pending", None, None),
        (("CANCELLED", "DependencyNeverSatisfied"), "cancelled", "dependency", None),
        (("RUNNING", "None", "0:0"), "running", None, None),
        (("FAILED", "NonZeroExitCode", "3:0"), "failed", None, 3),
        (("FAILED", "NonZeroExitCode", "768"), "failed", None, 3),
        (("FAILED", "JobLaunchFailure", "0:9"), "failed", "signal", None),
        (("FAILED", "JobLaunchFailure", "0:53"), "failed", "setup", None),
        (("FAILED", "BadConstraints", "1", ""), "failed", "setup", None),
        (("FAILED", "InvalidQOS", "1", ""), "failed", "setup", None),
        (("CANCELLED", "Dependency", "0", ""), "cancelled", "user", None),
    ],
)
def test_slurms_reason_and_exit_status_refine_the_state(row, state, reason, exit_code):
    seen = status_of(*row)

    assert (seen.state, seen.reason, seen.exit_code) == (state, reason, exit_code)


@pytest.mark.parametrize(
    ("state", "why", "reason"),
    [
        ("PENDING", "Dependency", WaitReason.DEPENDENCY),
        ("PENDING", "DependencyNeverSatisfied", WaitReason.NEVER),
        ("PENDING", "QOSMaxCpuPerJobLimit", WaitReason.NEVER),
        ("PENDING", "QOSMaxCpuPerUserLimit", None),
        ("PENDING", "Job's QOS not permitted to use this partition (a allows b not c)", WaitReason.NEVER),
        ("RUNNING", "Dependency", None),
    ],
)
def test_why_a_job_waits_is_a_value(state, why, reason):
    assert status_of(state, why).wait_reason is reason


@pytest.mark.parametrize(
    ("state", "why", "nodes", "reasons"),
    [
        ("CANCELLED by 1000", "Dependency", "n1", ["user"]),
        ("CANCELLED by 0", "Dependency", "n1", [None]),
        ("CANCELLED by 0", "Priority", "None assigned", ["user"]),
        ("CANCELLED", "Dependency", "None assigned", [None]),
        ("CANCELLED", "None", "n1", []),
    ],
)
def test_accounting_gives_a_cancellation_a_cause_only_on_evidence(state, why, nodes, reasons):
    job = Handle(tag="t", folder="/t", submitted=datetime.now(UTC), native=NativeId("7"))

    found = accounted([job], ("7", state, why, nodes))

    assert [status.reason for status in found.get("t", [])] == reasons


def test_a_row_with_an_arrays_bare_id_stands_for_the_members_that_have_none():
    now = datetime.now(UTC)
    members = [
        Handle(tag=f"t.{n}", folder=f"/t/{n}", submitted=now, native=NativeId(f"7_{n}"), index=n)
        for n in range(5)
    ]
    started = [
        ("7_0", "COMPLETED", "None", "n1"),
        ("7_1", "RUNNING", "None", "n1"),
        ("7_2", "CANCELLED", "None", "n1"),
    ]

    found = accounted(members, *started, ("7", "CANCELLED by 0", "None", "None assigned"))

    assert {tag: (status.native.id, status.state) for tag, (status,) in found.items()} == {
        "t.0": ("7_0", "finished"),
        "t.3": ("7_3", "cancelled"),
        "t.4": ("7_4", "cancelled"),
    }


def accounted(jobs, *rows):
    """What is found of jobs that only sacct lists."""
    lines = (
        FIELD.join([id, state, why, "0:0", "1", "2", nodes, "", "", "", "/t"])
        for id, state, why, nodes in rows
    )
    return look_up(jobs, [], [], lambda _: read_sacct(Reply(0, "\n".join(lines), ""), None))


def test_who_cancelled_is_kept():
    assert status_of("CANCELLED by 1000").message == "cancelled by user 1000"


@pytest.mark.parametrize(
    ("stdout", "native"),
    [
        ("12\n", NativeId("12")),
        ("12;far\n", NativeId("12", "far")),
        ("Stampede3\n--> 2 checks\nSubmitted batch job 12\n", NativeId("12")),
        ("Submitted batch job 12 on cluster far\n", NativeId("12", "far")),
    ],
)
def test_an_id_is_read_in_every_form(stdout, native):
    assert read_acceptance(Reply(0, stdout, "sbatch: error: timed out\n")).native == native


@pytest.mark.parametrize(
    ("code", "stdout", "said", "error"),
    [
        (1, "", "error: Batch job submission failed: Invalid account", Refused),
        (255, "", "unrecognized option '--bad'", Refused),
        (1, "", f"error: AssocMaxSubmitJobLimit\n{FAILED}{POLICY}", TooManyJobs),
        (1, "", f"error: QOSMaxWallDurationPerJobLimit\n{FAILED}{POLICY}", Refused),
        (1, "", f"\n{FAILED}Resource temporarily unavailable", TryLater),
        (1, "", f"error: your allocation timed out, try again\n{FAILED}Unspecified error", Refused),
        (1, "--> Checking your allocation...FAILED\n", "", Refused),
        (1, "", f"\n{FAILED}Unable to contact slurm controller (connect failure)", Unreachable),
        (1, "", f"\n{FAILED}Slurm backup controller in standby mode", Unreachable),
        (1, "", f"error: Munge encode failed: no socket\n{FAILED}Protocol authentication error", Unreachable),
        (1, "", f"\n{FAILED}Unable to contact slurm controller (receive failure)", OutcomeUnknown),
        (1, "", f"\n{FAILED}Zero Bytes were transmitted or received", OutcomeUnknown),
        (1, "", f"\n{FAILED}Unexpected missing socket error", OutcomeUnknown),
        (1, "", f"\n{FAILED}Socket timed out on send/recv operation\n{FAILED}{POLICY}", OutcomeUnknown),
        (1, "12\n", "error: the wrapper failed afterwards", OutcomeUnknown),
        (137, "", "error: spank: stale plugin", OutcomeUnknown),
        (-9, "", "error: spank: stale plugin", OutcomeUnknown),
        (0, "2030\n12\n", "", OutcomeUnknown),
        (1, "", "", OutcomeUnknown),
    ],
)
def test_only_a_reply_that_proves_it_counts_as_a_refusal(code, stdout, said, error):
    with pytest.raises(error) as raised:
        read_acceptance(Reply(code, stdout, f"sbatch: {said}\n" if said else ""))

    assert raised.type is error
