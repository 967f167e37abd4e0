"""Programs written for PSI/J. Each runs in a process of its own, since importing PSI/J starts threads."""

import json
import sys
import textwrap

from ..docs.pages import example

PRELUDE = """
import json
from datetime import timedelta
from pathlib import Path
from psij import InvalidJobException, Job, JobAttributes, JobExecutor, JobSpec, JobState, ResourceSpecV1
executor = JobExecutor.get_instance("jsdl")
def started(*words, **more):
    job = Job(JobSpec(words[0], list(words[1:]), **more))
    executor.submit(job)
    return job
def told(job):
    status = job.wait()
    return [str(status.state), status.exit_code, status.metadata and status.metadata["reason"]]
"""


def result(user, code):
    return json.loads(user.run(sys.executable, "-c", PRELUDE + textwrap.dedent(code)).stdout)


def test_the_manuals_program_runs(user):
    assert (
        user.run(sys.executable, "-c", example("docs/guides/psij.md", "get_instance")).stdout == "COMPLETED\n"
    )


def test_endings_are_true(user):
    code = """
        limited = started("sleep", "170", attributes=JobAttributes(duration=timedelta(seconds=1)))
        failing, stopped = started("bash", "-c", "exit 3"), started("sleep", "170")
        stopped.wait(target_states=JobState.ACTIVE)
        assert stopped.native_id in executor.list()
        stopped.cancel()
        again, stranger = Job(), Job()
        JobExecutor.get_instance("jsdl").attach(again, failing.native_id)
        executor.attach(stranger, "no-such-job")
        print(json.dumps([told(job) for job in (limited, failing, again, stopped, stranger)]))
    """
    limited, failing, again, stopped, stranger = result(user, code)
    assert (limited[::2], stopped[::2]) == (["FAILED", "time-limit"], ["CANCELED", "user"])
    assert (failing, again, stranger[0]) == (["FAILED", 3, "exit-code"], failing, "FAILED")


def test_a_job_gets_its_processes_variables_and_hooks(user):
    user.write("before.sh", "export FROM_HOOK=yes\n")
    user.write("after.sh", "echo after\n")
    code = """
        jobs = [
            started(
                "bash", "-c", "echo $SLURMD_NODENAME $SLURM_CPUS_PER_TASK $(<$PSIJ_NODEFILE)",
                launcher="multiple",
                stdout_path="many",
                resources=ResourceSpecV1(node_count=2, processes_per_node=2, cpu_cores_per_process=3),
            ),
            started(
                "echo", "${A}", "$A `id`", "${FROM_HOOK}", "${SLURM_JOB_ACCOUNT}", stdout_path="one",
                environment={"A": "${USER}:'x"}, pre_launch=Path("before.sh").absolute(),
                post_launch=Path("after.sh").absolute(),
                attributes=JobAttributes(custom_attributes={"slurm.nice": 5, "pbs.l": "a=1"}, account="p7"),
            ),
        ]
        print(json.dumps([told(job)[0] for job in jobs]))
    """
    assert result(user, code) == ["COMPLETED"] * 2
    lines = (user.home / "many").read_text().splitlines()
    first, second = sorted({line.split()[0] for line in lines})
    hosts = [first, first, second, second]
    assert sorted(lines) == [f"{host} 3 {' '.join(hosts)}" for host in hosts]
    assert (user.home / "one").read_text() == f"{user.account.pw_name}:'x $A `id` yes p7\nafter\n"


def test_a_refusal_is_an_exception_and_queues_nothing(user):
    code = """
        try:
            started("true", attributes=JobAttributes(queue_name="no-such-queue"))
        except InvalidJobException as error:
            print(json.dumps([error.message, executor.list()]))
    """
    message, listed = result(user, code)
    assert ("partition" in message, listed) == (True, [])


def test_a_site_is_reached_over_ssh(traveller, server):
    traveller.environment["JSDL_LRMS_SITE"] = str(server.profile())
    code = """
        job = started("sh", "-c", "echo $SLURMD_NODENAME; exit 3", stdout_path="out")
        print(json.dumps(told(job)))
    """
    assert result(traveller, code) == ["FAILED", 3, "exit-code"]
    assert (server.home / "out").read_text().startswith("n")
