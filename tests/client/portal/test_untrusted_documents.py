"""What is refused before anything runs."""

import re
from dataclasses import replace

import pytest

from jsdl_lrms import (
    Client,
    DataStaging,
    Event,
    FileSystem,
    Flow,
    InFileSystem,
    Level,
    Parallel,
    Range,
    Resources,
    Spmd,
    Sweep,
    dumps,
    loads,
)

from ...compile.sweeps.support import assign, loop, sweep, swept, values
from ...support import shell_job
from .support import app, refusal, untrusted

SITE = untrusted("""
accounts = ["open"]
variables = ["MODE"]
uri_hosts = ["https://data.example", "s3://bucket"]
max_cpus = 8
max_gpus = 2
max_wall_time = "10m"
max_sweep_members = 5
[queues.short]
[schemes.s3]
fetch = ["fetch", "{uri}", "{file}"]
""")


def needs(**fields):
    return app(resources=Resources(**fields))


def mpi(resources=None, **counts):
    return app(spmd=Spmd(variation="OpenMPI", **counts), resources=resources)


def moldable(most):
    parallel = Parallel(type="mpi", levels=[Level(parallelism=Range.between(2, most))])
    return app(parallel=parallel, resources=Resources(individual_cpu_count=2))


def staged(**fields):
    return app(DataStaging(**{"file_name": "f"} | fields))


PATHS = ["/etc/passwd", "../job.sh", "a/../../b", InFileSystem("HOME", "x")]
WORDS = [*PATHS, "--in=/x", "-f/x", "-xf/x", "@/x", "a,/x", "a -f/x", "..", "-C..", "--in=../x", "~", "~a/x"]
WORDS += [
    "/",
    "5 /2",
    "a /etc/x",
    "ls -r / 2",
    "5 / ..",
    "-r1/etc",
    "-r1/2/x",
    "-1/x",
    "~5/x",
    "~5a",
    "x = /2",
]
SOURCES = ["", "mine", "../mine", "/etc/passwd", "file:///etc/passwd", "file://localhost/x", "file://./x"]
HOSTS = [
    "http://data.example/x",
    "https://other.example/x",
    "https://data.example:8443/x",
    "https://data.example.other.example/x",
    "https://data.example@other.example/x",
    "https://other.example#@data.example/x",
    "sftp://data.example/x",
    "s3://other@bucket/x",
]
REFUSED = [
    ("Executable", shell_job("true")),
    ("Executable", app(executable="cat")),
    ("ApplicationName", app(name="other")),
    ("Environment", app(environment={"LD_PRELOAD": "x.so"})),
    ("JobProject", replace(app(), projects=["closed"])),
    ("Queue", needs(queue="long")),
    ("Queue", needs(queue="short,long")),
    ("QoS", needs(qos="high")),
    ("Reservation", needs(reservation="r")),
    ("Constraint", needs(constraint="big")),
    ("Module", needs(modules=["gcc"])),
    ("Wrapper", needs(wrapper=["env"])),
    ("SchedulerOption", needs(scheduler_options=["--mail-type=END"])),
    ("LauncherOption", mpi(Resources(launcher_options=["--label"]))),
    ("ExclusiveExecution", needs(exclusive_execution=True)),
    ("FileSystem", needs(file_systems=[FileSystem(name="D", mount_point="/etc")])),
    *((name, app(**{name.lower(): path})) for name in ("Input", "Output", "Error") for path in PATHS),
    *(("WorkingDirectory", app(working_directory=path)) for path in PATHS),
    *(("Argument", app(arguments=["fine", word])) for word in WORDS),
    *(("Environment", app(environment={"MODE": word})) for word in PATHS),
    ("FileName", staged(file_name="../x", source=b"")),
    ("FilesystemName", staged(file_system="HOME", delete_on_termination=True)),
    *(("URI" if uri else "Source", staged(source=uri)) for uri in SOURCES + HOSTS),
    *(("URI", staged(target=uri)) for uri in SOURCES[1:] + HOSTS),
    ("WallTime", needs(wall_time=601)),
    ("TotalCPUCount", needs(total_cpu_count=9)),
    ("IndividualCPUCount", needs(individual_cpu_count=3, total_resource_count=3)),
    ("NumberOfProcesses", mpi(processes=3, threads=3)),
    ("NumberOfProcesses", mpi(Resources(total_cpu_count=1), processes=1000)),
    ("IndividualCPUCount", moldable(10)),
    ("IndividualGPUCount", needs(individual_gpu_count=1, total_resource_count=3)),
    ("GPUsPerProcess", mpi(Resources(gpus_per_process=1), processes=3)),
]
ALLOWED = [
    replace(needs(queue="short", wall_time=600, total_cpu_count=8), projects=["open"]),
    app(input="in/a", output="./out", working_directory="d", environment={"MODE": "a/b"}),
    app(arguments=["-n", "--in=a/b", "./a", "a-b/c", "1/3", "1..5", "wait...", "a~", ""]),
    app(arguments=["E = 5 / 2", "(a + b)/2", "x / -1.5", "-r1/2", "~5", "~0.5"]),
    staged(source=b"inline", target=""),
    staged(source="s3://bucket/x", target="HTTPS://me:secret@Data.Example/x"),
    moldable(8),
    mpi(Resources(gpus_per_process=1), processes=2, threads=4),
]


@pytest.fixture
def guarded(profile):
    return Client(site=profile(SITE, "slurm"))


@pytest.mark.parametrize(("element", "job"), REFUSED)
def test_it_is_refused_by_element_and_line(guarded, element, job):
    document = dumps(job)
    (fault,) = guarded.explain(loads(document)).faults
    assert (fault.element, element in document.splitlines()[fault.line - 1]) == (element, True)
    assert "site" in fault.cause or "outside the job's directory" in fault.cause


@pytest.mark.parametrize("job", ALLOWED)
def test_it_is_allowed(guarded, job):
    assert guarded.explain(job).faults == ()


def test_every_way_in_refuses_and_nothing_is_stored(guarded):
    for call in (guarded.submit, guarded.script, guarded.check):
        assert "only its own applications" in refusal(call, shell_job("true"))
    assert "inherits" in refusal(guarded.submit, app(), inherit_env=True)
    assert guarded.jobs() == []


def test_a_report_tells_nothing_of_the_portals_files(guarded, tmp_path):
    document = loads(dumps(staged(source="secret")))
    absent = guarded.explain(document)
    (tmp_path / "secret").touch()
    assert guarded.explain(document) == absent
    assert str(tmp_path) not in repr(absent)


def test_a_job_that_states_no_time_gets_the_cap(guarded):
    assert "#SBATCH --time=0-00:10:00\n" in guarded.script(app())


def test_the_portals_own_choice_of_account_stands(guarded):
    assert "#SBATCH --account=alices\n" in guarded.script(app(), account="alices")


def test_caps_on_memory_and_nodes_are_not_passed_by_saying_nothing(profile):
    client = Client(site=profile(untrusted('max_memory = "2G"\nmax_nodes = 2'), "slurm"))
    assert "does not say what it needs" in refusal(client.script, app())
    assert "4,294,967,296 bytes" in refusal(
        client.script, needs(individual_physical_memory=2**31, total_resource_count=2)
    )
    assert "3 nodes" in refusal(client.script, needs(individual_physical_memory=1, total_resource_count=3))
    client.script(needs(individual_physical_memory=2**30, total_resource_count=2))


def over(function):
    return loads(swept(dumps(app(arguments=["x"])), sweep(assign(function, "//p:Argument"))))


def test_a_sweep_is_capped_and_each_member_is_checked(guarded):
    assert guarded.explain(over(loop(1, 5))).faults == ()
    assert "100,000 members, and this site allows 5" in refusal(guarded.submit, over(loop(1, 100_000)))
    assert "in member 2" in refusal(guarded.submit, over(values("the longest of all", "b", "/x", "c")))


def flow(*jobs, **fields):
    named = [replace(job, name=f"j{number}") for number, job in enumerate(jobs)]
    return Flow(jobs=named, order=" ; ".join(job.name for job in named), **fields)


def test_a_flow_is_capped_and_each_job_is_checked(guarded):
    assert guarded.explain(flow(*[app()] * 10, projects=["open"])).faults == ()
    assert "11 jobs, and this site allows 10" in refusal(guarded.submit, flow(*[app()] * 11))
    assert "only its own applications" in refusal(guarded.submit, flow(app(), shell_job("true")))
    assert "choose closed" in refusal(guarded.submit, flow(app(), app(), projects=["closed"]))


def calling(event, handler, **resources):
    first = replace(needs(**resources), name="a", events=[Event(messages=[event], handlers=[handler])])
    return Flow(jobs=[first, replace(app(), name="b")], order="a")


def test_gates_that_wait_are_held_to_the_cap_too(guarded):
    scripts = guarded.script(calling("alarm", "start b"))
    assert sorted(re.findall("#SBATCH --time=(.*)", scripts)) == ["0-00:10:00", "0-00:10:00", "0-00:15:00"]

    assert guarded.explain(calling("waiting time", "b", waiting_time=600)).faults == ()
    assert guarded.explain(needs(waiting_time=601)).faults == ()
    (fault,) = guarded.explain(calling("waiting time", "b", waiting_time=601)).faults
    assert (fault.element, "allows 600 s" in fault.cause) == ("WaitingTime", True)


def test_many_documents_are_each_checked(guarded):
    documents = [app(arguments=[word]) for word in ("a", "b", "/x", "c")]
    assert "in document 2" in refusal(guarded.submit_many, documents)
    assert guarded.jobs() == []


@pytest.mark.parametrize("host", ["data.example", "sftp://a", "file://localhost", "https://a/path"])
def test_a_profile_cannot_open_the_accounts_own_files(profile, host):
    client = Client(site=profile(untrusted(f'uri_hosts = ["{host}"]')))
    assert "scheme://host" in refusal(client.explain, app())


def test_the_portal_may_add_mail_and_a_document_may_not(guarded):
    script = guarded.script(app(), mail_to="alice@example.org", mail_on=["end", "fail"])
    assert "#SBATCH --mail-type=END,FAIL\n#SBATCH --mail-user=alice@example.org\n" in script
    assert "MailTo" in refusal(guarded.script, needs(mail_to="bob@example.org"))
    assert "no mail is sent on 'never'" in refusal(guarded.script, app(), mail_on="never")


def test_the_clusters_default_queue_may_be_named_and_no_member_names_another(jsdl_fake, profile):
    client = Client(site=profile(SITE, "slurm"))
    client.submit(needs(queue="main"))
    assert "it allows main, short" in refusal(client.submit, needs(queue="long"))
    assert "choose long" in refusal(client.submit, Sweep(needs(queue="{q}"), [{"q": "main"}, {"q": "long"}]))
    assert "choose long" in refusal(client.submit_many, [needs(queue=name) for name in ("main", "long")])
    assert [job.request["queue"] for job in jsdl_fake.jobs()] == ["main"]
