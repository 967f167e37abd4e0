"""Members of workers that stand alike share one status, and each still has its own figures."""

import csv
import json
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from jsdl_lrms import Client, NotFound, Reason, State
from jsdl_lrms.backends.slurm.backend import Slurm
from jsdl_lrms.cli.main import jsdl
from jsdl_lrms.frozen import replace
from jsdl_lrms.model.graph import Role
from jsdl_lrms.model.sweep import Assignment, Loop, Steps
from jsdl_lrms.model.tracking import NativeId, SchedulerStatus
from jsdl_lrms.model.workers import Workers
from jsdl_lrms.sites.access import access_of
from jsdl_lrms.store.progress import Entry
from jsdl_lrms.store.record import new_id
from jsdl_lrms.store.store import Store
from jsdl_lrms.store.task import Task, tasks_of
from jsdl_lrms.tracking import tracker
from jsdl_lrms.tracking.waiting import steps
from jsdl_lrms.tracking.worker_logs import WorkerLogs

from .support import record_of

SIZE = "size\tattempt=1\tstarted={started}\tnodes=1\tprocesses=1\tthreads=1"
RECORD = "record\tattempt=1\tended={ended}\tcpu_seconds={index}.25\tstdout={index} {ended}.5\t"
PASSED = ["begin", SIZE, RECORD + "exit_code=0\treason=\tmessage="]
FAILED = ["begin", SIZE, RECORD + "exit_code=3\treason=exit-code\tmessage=exit code 3", "over\tstatus=3"]
ODD = [
    ["begin"],
    ["begin", SIZE],
    ["begin", "over\tstatus=143"],
    ["begin", SIZE, "over\tstatus=137"],
    ["begin", SIZE, "over\tstatus=1"],
    ["begin", RECORD + "exit_code=\treason=setup\tmessage=no folder {index}"],
    ["begin", SIZE, RECORD + "exit_code=\treason=signal\tmessage=stopped", "over\tstatus=143"],
    ["begin", SIZE, "record\tended=\tcpu_seconds=\texit_code=0\treason=\tmessage=ended={ended}"],
    ["begin", "size\tstarted={started}.5", "record\tended=0\tcpu_seconds=1e9\texit_code=0\treason="],
]
START = 1_700_000_000


class Study:
    """A sweep in two running workers, whose logs the test writes."""

    def __init__(self, scheduler, members, follows=False):
        id, self.scheduler = new_id(), scheduler
        fields = {"members": tuple(range(members)), "workers": Workers(count=2), "name": "study"}
        record = record_of(
            id, str(scheduler.store.home / "jobs" / id), None, access_of(scheduler.site), **fields
        )
        values = Steps((Assignment(targets=(), values=Loop.of(range(members)), name="n"),), ())
        (unit,), receipts = record.units, {"e0": NativeId("1")}
        record = replace(record, parameters=(values,))
        if follows:
            before = replace(
                unit, key="e1", main="e1", tag=f"{id}e1", job=f"{id}.x", members=None, workers=None
            )
            unit, receipts = replace(unit, needs=("e1",)), receipts | {"e1": NativeId("1")}
            record = replace(record, units=(replace(before, name="before", role=Role.MAIN), unit))
        self.journal = scheduler.store.add(record, Entry(sending=tuple(receipts), receipts=receipts))
        self.id, self.jobs, self.folder = id, tasks_of(self.journal, [unit]), Path(unit.folder, "workers")
        (self.folder / "cancelled").mkdir(parents=True)
        (self.folder / "cancelled/none").touch()
        self.list_workers(State.PENDING if follows else State.RUNNING)

    def list_workers(self, state, reason=None):
        for worker in range(2):
            listed = SchedulerStatus(
                native=NativeId(f"1_{worker}"), state=state, native_state="X", reason=reason
            )
            self.scheduler.listed[f"{self.id}.{worker}"] = [listed]

    def run(self, indices, kinds=(PASSED, PASSED, FAILED)):
        texts = ["", ""]
        for index in indices:
            lines = "".join(f"{index}\t{line}\n" for line in kinds[index % len(kinds)])
            texts[index % 2] += lines.format(index=index, started=START + index, ended=START + 2 * index)
        for worker, text in enumerate(texts):
            with (self.folder / f"log.{worker}.1.0.1_{worker}").open("a") as log:
                log.write(text)

    def stored_bytes(self):
        return sum(path.stat().st_size for path in self.journal.path.parent.iterdir())


@pytest.fixture
def made(monkeypatch):
    """Counts the verdicts, and the statuses that are made for single jobs."""
    counts = {"judge": 0, "status": 0}

    def count(owner, name):
        def counted(*given, original=getattr(owner, name)):  # noqa: B008
            counts[name] += 1
            return original(*given)

        monkeypatch.setattr(owner, name, counted)

    count(tracker, "judge")
    count(Task, "status")
    return counts


@pytest.fixture
def command(scheduler, monkeypatch, capsys):
    monkeypatch.setenv("JSDL_LRMS_HOME", str(scheduler.store.home))
    monkeypatch.setattr(Slurm, "query", lambda _, jobs: scheduler.query(jobs))

    def lines(*argv):
        jsdl(argv, standalone_mode=False)
        return capsys.readouterr().out.splitlines()

    return lines


def test_a_member_has_the_same_status_alone_as_among_the_others_and_as_stored(scheduler, monkeypatch):
    monkeypatch.setattr(tracker, "_BATCH", 25)
    study = Study(scheduler, 70)
    study.run(range(66), [PASSED, FAILED, *ODD])
    scheduler.tracker.poller.logs(study.jobs[0]).cancel([*range(33, 55), 68, 69])
    with monkeypatch.context() as patch:
        patch.setattr(scheduler.tracker.repairs, "store_endings", lambda *_: None)
        alone = [scheduler.tracker.statuses([job])[0] for job in study.jobs]
    scheduler.queries = 0

    together = scheduler.tracker.statuses(study.jobs)

    assert together == alone
    assert scheduler.queries == 1
    stored = tasks_of(Store(scheduler.store.home).open(study.id), study.journal.record.units)
    ended = (State.FINISHED, State.FAILED, State.CANCELLED)
    assert [job.ending for job in stored] == [each if each.state in ended else None for each in alone]
    last = together[56]
    assert (last.id, last.native_id, last.parameters) == (f"{study.id}.56", "1_0", {"n": "56"})
    assert (last.reason, last.exit_code, last.cpu_seconds) == (Reason.EXIT_CODE, 3, 56.25)
    assert (last.started, last.elapsed) == (datetime.fromtimestamp(START + 56, UTC), 56)


def test_a_member_that_was_stopped_with_its_worker_has_ended_at_the_first_look(scheduler):
    study = Study(scheduler, 2)
    study.run([0], [["begin", SIZE, RECORD + "exit_code=143\treason=signal\tmessage=it was told to stop"]])
    study.list_workers(State.FAILED, Reason.TIME_LIMIT)

    status = scheduler.tracker.statuses(study.jobs)[0]

    assert (status.state, status.reason) == (State.FAILED, Reason.TIME_LIMIT)


def test_a_table_makes_few_statuses_and_stores_little_of_each_member(scheduler, command, made):
    study = Study(scheduler, 6000)
    study.run(range(4500))

    first = command("status", study.id)

    assert "6,000 jobs  1,500 pending, 3,000 finished, 1,500 failed" in first[1]
    assert first[2].endswith("n=2; exit code 3")
    assert first[22].startswith("... and 1,480 more")
    assert made == {"judge": 3, "status": 600}
    assert study.stored_bytes() < 70 * 4500
    assert command("status", study.id) == first


def test_rows_have_each_members_own_figures(scheduler, command):
    study = Study(scheduler, 600)
    study.run(range(600))
    expected = [(f"{study.id}.{n}", n, n + 0.25) for n in range(600)]

    as_json = map(json.loads, command("status", "--json", study.id))
    as_csv = csv.DictReader(command("status", "--csv", study.id))

    assert [(it["id"], it["elapsed"], it["cpu_seconds"]) for it in as_json] == expected
    assert [(it["id"], int(it["elapsed"]), float(it["cpu_seconds"])) for it in as_csv] == expected


def test_one_member_is_judged_by_itself(scheduler, command, made):
    study = Study(scheduler, 600)
    study.run(range(600))

    assert "n=599; exit code 3" in command("status", f"{study.id}.599")[1]
    assert made == {"judge": 1, "status": 1}


def test_a_list_and_a_clean_make_no_status_that_they_do_not_need(scheduler, command, made):
    study = Study(scheduler, 3000)
    study.run(range(3000))

    (row,) = command("list", "--all")[1:]
    assert "  2,000 finished, 1,000 failed  " in row
    assert row.endswith(" 1h39m")
    made["status"] = 0
    assert command("clean", study.id) == [job.id for job in study.jobs]
    assert made["status"] == 0


def test_members_are_found_by_name_and_by_their_workers_id(scheduler):
    study, client = Study(scheduler, 6), Client(home=scheduler.store.home)
    study.run(range(6))
    ids = [each.id for each in scheduler.tracker.statuses(study.jobs)]

    assert [client.job_ids(text) for text in ("study", "1", "1_1")] == [ids, ids, ids[1::2]]
    with pytest.raises(NotFound):
        client.job_ids("stud")


def test_the_output_of_all_members_takes_one_look_at_the_workers_logs(scheduler, command, monkeypatch):
    study, looks, refresh = Study(scheduler, 30), [], WorkerLogs.refresh
    study.run(range(30), [["begin", SIZE, "record\texit_code=0\treason="]])
    Path(study.jobs[29].stream_path("stdout")).write_text("last\n")
    scheduler.tracker.statuses(study.jobs)
    monkeypatch.setattr(WorkerLogs, "refresh", lambda logs: looks.append(refresh(logs)))

    assert command("logs", study.id) == ["last"]
    assert len(looks) == 1


def test_a_wait_makes_a_status_only_for_a_change(scheduler, monkeypatch, made):
    study, changes, now = Study(scheduler, 1000), [], 0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    for news, _ in steps({scheduler.tracker: study.jobs}, 100):
        changes += news
        study.run(range(1000)[50 * now : 50 * now + 50])
        now += 1

    assert scheduler.queries > 5
    assert [each.state for each in changes[:1000]] == [State.PENDING] * 1000
    assert changes[1000:] == [job.ending for job in study.jobs]
    assert made["status"] < 3500
    assert made["judge"] <= 3 * now


def test_a_failed_predecessor_cancels_all_members_with_one_verdict(scheduler, made, monkeypatch):
    study, cancelled = Study(scheduler, 1000, follows=True), []
    monkeypatch.setattr(scheduler, "cancel", cancelled.extend)
    scheduler.list(Task(study.journal, study.journal.record.units[0]), State.FAILED, Reason.OUT_OF_MEMORY)

    statuses = scheduler.tracker.statuses(study.jobs)

    assert [(it.id, it.reason) for it in statuses] == [(job.id, Reason.DEPENDENCY) for job in study.jobs]
    assert cancelled.count(NativeId("1")) == 1
    assert made["judge"] == 2


def test_a_cancel_leaves_their_endings_to_members_that_had_crashed_or_lost_their_worker(scheduler, command):
    study = Study(scheduler, 3)
    crashed = ["begin", SIZE, RECORD + "exit_code=139\treason=signal\tmessage=SEGV", "over\tstatus=139"]
    study.run(range(2), [crashed, ["begin", SIZE]])
    study.list_workers(State.FAILED, Reason.OUT_OF_MEMORY)

    command("cancel", study.id)

    reasons = [json.loads(line)["reason"] for line in command("status", "--json", study.id)]
    assert reasons[:2] == ["signal", "out-of-memory"]


def test_a_sweep_is_cancelled_before_the_job_whose_end_would_start_it(scheduler, command, monkeypatch):
    study, cancelled = Study(scheduler, 3, follows=True), []
    before = Task(study.journal, study.journal.record.units[0])
    scheduler.listed[before.tag] = [
        SchedulerStatus(native=NativeId("9"), state=State.RUNNING, native_state="")
    ]
    monkeypatch.setattr(Slurm, "cancel", lambda _, natives: cancelled.extend(it.id for it in natives))

    command("cancel", study.id)

    assert cancelled[:3] == ["1_0", "1_1", "9"]


def test_an_opened_submission_does_not_hold_its_documents(scheduler):
    record = replace(Study(scheduler, 3).journal.record, id=new_id(), submitted=("a document",))
    scheduler.store.add(record, Entry())
    store = Store(scheduler.store.home)

    assert store.open(record.id).record.submitted == ()
    assert store.submitted(record.id) == ("a document",)


def test_show_tells_a_members_parameters(scheduler, command):
    study = Study(scheduler, 3)
    study.run(range(3))
    command("status", study.id)

    assert command("show", f"{study.id}.1")[1].split() == ["Parameters", "n=1"]


def test_the_feed_has_the_endings_of_a_study_that_was_cleaned(scheduler, command):
    client = Client(home=scheduler.store.home)
    cursor = client.changes().cursor
    study = Study(scheduler, 30)
    study.run(range(30))
    endings = client.status(study.id)

    client.clean(study.id)

    assert Client(home=scheduler.store.home).changes(cursor).statuses == endings
