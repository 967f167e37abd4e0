"""An admin's own tests of a cluster.

pytest examples/admin-tests                     # on a throwaway Slurm
pytest examples/admin-tests --jsdl-site alpha   # on the site alpha
"""

from jsdl_lrms import Application, Job, Limits, Reason, Resources, Spmd, State

PATIENCE = 600


def bash(code, folder, wall_time=120, **fields):
    application = Application(
        executable="bash", arguments=["-c", code], working_directory=folder.path, **fields
    )
    return Job(application=application, resources=Resources(wall_time=wall_time))


def test_two_nodes_share_the_scratch_folder(jsdl_client, jsdl_scratch):
    jsdl_scratch.write("greeting", "hello")
    one_on_each = Spmd(variation="other", processes=2, processes_per_host=1)

    job = bash('cp greeting "copy-$JSDL_RANK"', jsdl_scratch, spmd=one_on_each)
    (status,) = jsdl_client.submit(job).wait(PATIENCE)

    assert (status.state, status.nodes) == (State.FINISHED, 2), status.message
    assert jsdl_scratch.read("copy-0") == jsdl_scratch.read("copy-1") == "hello"


def test_a_job_may_have_1024_open_files(jsdl_client, jsdl_scratch):
    job = bash("ulimit -n", jsdl_scratch, output="limit", limits=Limits(open_descriptors=1024))

    (status,) = jsdl_client.submit(job).wait(PATIENCE)

    assert status.state is State.FINISHED, status.message
    assert jsdl_scratch.read("limit") == "1024\n"


def test_a_job_is_stopped_at_its_time_limit(jsdl_client, jsdl_scratch):
    (status,) = jsdl_client.submit(bash("sleep 600", jsdl_scratch, wall_time=3)).wait(PATIENCE)

    assert (status.state, status.reason) == (State.FAILED, Reason.TIME_LIMIT)


def test_the_scheduler_takes_a_job(jsdl_client, jsdl_scratch):
    # Nobody waits for this one: the plugin cancels it.
    (status,) = jsdl_client.submit(bash("sleep 600", jsdl_scratch)).status()

    assert status.state in (State.PENDING, State.RUNNING)
