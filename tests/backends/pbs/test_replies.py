"""Reading what PBS really answered."""

from datetime import UTC

import pytest

from jsdl_lrms import OutcomeUnknown, Refused, Unreachable
from jsdl_lrms.backends.postponed import TooManyJobs
from jsdl_lrms.model.tracking import NativeId, SubmitParams
from jsdl_lrms.transports.base import NoReply, Reply

from .replay import RECORDINGS, backend, error, handle, recorded

LIVE = {"held": ["held", "held"], "never": ["pending"], "running": ["running"]}
ENDED = {"finished": ["finished"], "failed": ["failed"], "deleted": ["cancelled"]}
every_recording = pytest.mark.parametrize("recording", RECORDINGS)


def handles(recording=RECORDINGS[0], lost=()):
    """Each job's tag says what it is. `foreign` has the id of a job that is not ours."""
    return [handle(tag, None if tag in lost else id) for tag, id in recorded(recording)["ids"].items()]


def submit(tmp_path, environment=None, **faults):
    params = SubmitParams(tag="t", folder=str(tmp_path), directory="/")
    return backend(**faults).submit("", params, environment or {})


@every_recording
@pytest.mark.parametrize("lost", [(), ("finished", "running")], ids=["ids known", "replies lost"])
def test_one_query_finds_jobs_and_twins_by_their_tokens(recording, lost):
    pbs = backend(recording)

    found = pbs.query(handles(recording, lost))

    history = recording.endswith("on")
    states = {tag: [each.state for each in statuses] for tag, statuses in found.items()}
    assert states == (LIVE | ENDED if history else LIVE)
    assert found["running"][0].native.id == recorded(recording)["ids"]["running"]
    assert found["never"][0].message.startswith("it can never start")
    assert [argv[0] for argv in pbs.transport.asked].count("qstat") == (1 if history else 2)


@every_recording
def test_values_that_break_qstats_json_spoil_no_query(recording):
    pbs = backend(recording)

    assert pbs.query(handles(recording)).keys() >= LIVE.keys()

    last = pbs.transport.asked[-1]
    assert "json" not in last
    assert all(text in pbs.transport.replies[last].stdout for text in ("A=nan", "B=005", r"\nJob Id: 1.head"))


def test_a_long_server_name_is_kept_whole():
    server = "a-server-whose-name-the-table-would-cut.example.org"
    pbs = backend(qstat=lambda text: text.replace(".head\n", f".{server}\n"))

    assert pbs.query(handles())["running"][0].native.id.endswith(server)


def test_times_are_in_utc_and_only_an_ending_has_an_exit_code():
    found = backend().query(handles())

    failed, running = found["failed"][0], found["running"][0]
    assert (failed.exit_code, failed.ended.tzinfo) == (3, UTC)
    assert failed.started <= failed.ended
    assert (running.exit_code, running.ended) == (None, None)


@pytest.mark.parametrize(
    "fault",
    [
        {"qselect": error("qselect -N x")},
        {"qstat": error("qstat -E -x -f -F json 375.head 376.head")},
        {"qstat": lambda text: text[: len(text) // 2]},
        {"qstat": lambda text: "Job id  Name  User\n"},
        {"qstat": Reply(153, "", "qstat: Unauthorized Request 1.head\nqstat: Unknown Job Id 2.head\n")},
    ],
    ids=["qselect", "qstat", "cut short", "a table", "an error before the last"],
)
def test_a_failed_query_is_never_taken_for_jobs_that_are_gone(fault):
    with pytest.raises(Unreachable):
        backend(**fault).query(handles())


@every_recording
def test_jobs_are_cancelled_one_at_a_time_and_one_that_has_ended_is_no_error(recording):
    ids = recorded(recording)["ids"]
    natives = [NativeId(ids[tag]) for tag in ("finished", "held", "unknown")]
    pbs = backend(recording)

    pbs.cancel(natives)

    assert pbs.transport.asked == [("qdel", native.id) for native in natives]
    with pytest.raises(Unreachable):
        backend(recording, qdel=error("qdel 376.head")).cancel(natives)


def test_a_job_in_the_wrong_state_to_be_cancelled_is_an_error_unless_it_is_ending():
    def cancel(state):
        listing = f"Job Id: 1.head\n    job_state = {state}\n    Variable_List = A=b\n\n"
        refused = Reply(168, "", "qdel: Request invalid for state of job 1.head\n")
        backend(qstat=Reply(0, listing, ""), qdel=refused).cancel([NativeId("1.head")])

    cancel("E")
    with pytest.raises(Refused, match="invalid for state"):
        cancel("R")


@every_recording
def test_the_cluster(recording):
    cluster = backend(recording).cluster()

    first, _, last = cluster.hosts
    assert (first.name, first.cpus, first.free_cpus, first.gpus, first.free_gpus) == ("node1", 16, 12, 2, 1)
    assert (first.memory, first.free_memory) == (32 * 2**30, 30 * 2**30)
    assert ("gpu_model=a100" in first.features, "bigmem" in last.features) == (True, True)
    assert (cluster.default_queue, cluster.version) == ("workq", (23, 6))
    short = cluster.limits_of("short")
    assert (short.max_wall_time, short.max_nodes, short.max_memory) == (600, 2, 8 * 2**30)


def test_vnodes_add_up_to_their_host_and_only_free_ones_count_as_free():
    def changed(text):
        return text.replace("host = node2", "host = node1").replace("state = free", "state = offline", 1)

    host, _ = backend(pbsnodes=changed).cluster().hosts

    assert (host.cpus, host.free_cpus) == (32, 16)


def test_a_queue_with_hosts_of_its_own_shares_none():
    pbs = backend(pbsnodes=lambda text: text.replace("Mom = node3", "Mom = node3\n     queue = short"))

    assert [host.queues for host in pbs.cluster().hosts] == [("workq", "closed")] * 2 + [("short",)]


def test_the_id_is_found_among_banners(tmp_path):
    accepted = submit(tmp_path, qsub=Reply(0, "Used 93.5 of 100 hours\n12.head\n", "a notice\n"))

    assert (accepted.native.id, accepted.notices) == ("12.head", ("a notice",))


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (error("qsub -q short -l walltime=2:00:00"), Refused, "explain --check"),
        (error("qsub -q nosuch"), Refused, "Unknown queue"),
        (error("qsub -q closed"), Refused, "not enabled"),
        (error("qsub -l bogus=1"), Refused, "Unknown resource"),
        (error("qsub -u nosuchuser"), Refused, "Bad UID"),
        (error("qsub -q limited"), TooManyJobs, "would exceed"),
        (error("qsub -f -- /bin/true"), Unreachable, "cannot connect"),
        (Reply(127, "", "qsub: 1: exec: qsub: not found\n"), Unreachable, "not found"),
        (Reply(0, "", ""), OutcomeUnknown, "printed nothing"),
        (Reply(0, "1.head\n2.head\n", ""), OutcomeUnknown, "no sure answer"),
        (Reply(-9, "", ""), OutcomeUnknown, "no sure answer"),
        (Reply(1, "", "qsub: End of File\n"), OutcomeUnknown, "End of File"),
        (Reply(1, "", "qsub: Error (15031) submitting job\n"), OutcomeUnknown, "15031"),
        (NoReply("no answer"), OutcomeUnknown, "lost"),
    ],
)
def test_only_a_sure_refusal_is_one(tmp_path, reply, kind, words):
    with pytest.raises(kind, match=words) as raised:
        submit(tmp_path, qsub=reply)

    assert raised.type is kind


def test_the_environment_goes_to_the_jobs_folder(tmp_path):
    environment = {"A": "it's\n\\", "BASH_FUNC_f%%": "() { :; }", "jsdl_folder": "/", "UID": "0"}

    submit(tmp_path, environment, qsub=Reply(0, "1.head\n", ""))

    assert (tmp_path / "environment").read_bytes() == b"A=it's\n\\\0"


@pytest.mark.parametrize(
    "version", [Reply(0, "Version: 6.1.2\nCommit: 661e092\n", ""), Reply(0, "", "version: 4.2.10\n")]
)
def test_torque_is_refused_before_anything_is_submitted(tmp_path, version):
    with pytest.raises(Refused, match=r"runs Torque \d"):
        submit(tmp_path, qstat=version, qsub=AssertionError("qsub ran"))


def test_a_waiting_job_is_resized_from_the_select_that_pbs_has():
    def resize(selection, nodes):
        listing = f"Job Id: 1.head\n    job_state = H\n    Variable_List = A=b\n    {selection}\n\n"
        pbs = backend(qstat=Reply(0, listing, ""), qalter=Reply(0, "", ""))
        pbs.resize(handle("t", "1.head"), NativeId("1.head"), nodes, running=False)
        return pbs.transport.asked[-1][2]

    pinned = "Resource_List.select = 1:mpiprocs=2:host=a+1:mpiprocs=2:host=b"
    assert resize("Resource_List.select = 2:ncpus=8:mpiprocs=2", 4) == "select=4:ncpus=8:mpiprocs=2"
    assert resize(pinned, 1) == "select=1:mpiprocs=2:host=a"
    with pytest.raises(Refused, match="cannot grow"):
        resize(pinned, 3)
    with pytest.raises(Refused, match="job-wide"):
        resize("Resource_List.select = 1:ncpus=32", 1)
