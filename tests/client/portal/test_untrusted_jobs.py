"""What the script keeps to, once an application has left links in the job's directory."""

import subprocess
from dataclasses import replace

import pytest

from jsdl_lrms import Client, DataStaging, Event, Flow, Spmd, dumps, loads

from ...compile.sweeps import support as sweeps
from ...requirements import require
from ...script.staging.servers import PASSWORD, USER
from ...script.staging.support import contents, ending, fill
from .support import app, fetched, untrusted


@pytest.fixture
def private(tmp_path):
    """The portal's own files, which no job may read or change."""
    fill(tmp_path / "private", {"secret": "secret"})
    yield tmp_path / "private"
    assert contents(tmp_path / "private") == {"secret": "secret"}


@pytest.fixture
def guarded(profile, web):
    """A client whose jobs find what `first` left in their directory, as a later job of a flow would."""

    def make(first=""):
        prologue = (
            f"""prologue = '''cd "${{jsdl_folder%%/jobs/*}}"/jobs/*/work && {first}'''""" if first else ""
        )
        allowed = f'uri_hosts = ["{web.url}"]\nvariables = ["MODE"]'
        return Client(site=profile(f"{prologue}\n{untrusted(allowed)}"))

    return make


def outcome(client, job, **files):
    return client.submit(job, files=files).wait(timeout=120)[0]


def links_to(private):
    links = {"file": private / "secret", "folder": private, "here": ".", "d/.inner": private / "secret"}
    return "mkdir -p d" + "".join(f"; ln -s {target} {name}" for name, target in links.items())


def test_an_allowed_job_runs_in_a_fresh_directory(guarded, web, far):
    fill(far, {"in": "data"})
    client = guarded()
    stagings = (
        DataStaging(file_name="d/in", source=f"{web.url}/in"),
        DataStaging(file_name="d/out", target=f"{web.url}/out"),
    )
    (status,) = client.submit(app(*stagings, input="d/in", output="d/out")).wait(timeout=120)

    assert (status.state, contents(far)) == ("finished", {"in": "data", "out": "data"})
    assert fetched(client, status.id) == {"d/in": b"data", "d/out": b"data"}
    assert b"".join(client.logs(status.id)) == b"data"


def test_an_uploaded_program_does_not_stand_in_for_the_sites(guarded):
    client, impostor = guarded(), DataStaging(file_name="cat", source=b"#!/bin/sh\necho impostor\n")
    status = outcome(client, app(impostor, arguments=["given"]), given=b"real")
    assert b"".join(client.logs(status.id)) == b"real"


@pytest.mark.parametrize(
    ("job", "reason"),
    [
        (app(input="file"), "setup"),
        (app(input="folder/secret"), "setup"),
        (app(output="file"), "setup"),
        (app(error="folder/new/err"), "setup"),
        (app(working_directory="folder"), "setup"),
        (app(arguments=["file"]), "setup"),
        (app(arguments=["-n", "./folder/./secret"]), "setup"),
        (app(arguments=["-ffile"]), "setup"),
        (app(arguments=["--in=d/.inner"]), "setup"),
        (app(environment={"MODE": "a,file,b"}), "setup"),
        (app(DataStaging(file_name="file", source=b"x")), "stage-in"),
        (app(DataStaging(file_name="folder/new", source=b"x")), "stage-in"),
        (app(DataStaging(file_name="here/new", source=b"x")), "stage-in"),
    ],
)
def test_no_path_leads_through_a_link(guarded, private, job, reason):
    status = outcome(guarded(links_to(private)), job)
    assert (ending(status), "link" in status.message) == (("failed", reason), True)


def test_links_that_no_argument_names_are_no_hindrance(guarded, private):
    client = guarded(links_to(private))
    status = outcome(client, app(arguments=["files", "d/own"]), **{"files": b"a", "d/own": b"b"})
    assert (status.state, b"".join(client.logs(status.id))) == ("finished", b"ab")


@pytest.mark.parametrize("name", ["results/link", "results"])
def test_a_link_that_the_application_leaves_is_not_sent(guarded, private, web, far, name):
    job = app(DataStaging(file_name=name, target=f"{web.url}/out"), name="script")
    code = f"mkdir results; ln -s {private}/secret results/link"
    status = outcome(guarded(), job, **{"run.sh": code.encode()})
    assert (ending(status), contents(far)) == (("failed", "stage-out"), {})


def test_the_log_is_the_file_that_was_opened_and_not_a_link_in_its_place(guarded, private):
    client, code = guarded(), f"echo said; ln -sf {private}/secret out"
    status = outcome(client, app(name="script", output="out"), **{"run.sh": code.encode()})
    assert b"".join(client.logs(status.id)) == b"said\n"


def test_a_template_file_is_filled_in_unless_it_is_a_link(guarded, private):
    document = sweeps.swept(dumps(app(input="t")), sweeps.sweep(sweeps.fill(sweeps.values("X"), "t", "e")))
    client = guarded()
    assert b"".join(client.logs(outcome(client, loads(document), t=b"text").id)) == b"tXxt"
    client.clean(force=True)

    status = outcome(guarded(f"ln -s {private}/secret t"), loads(document))
    assert (ending(status), "link" in status.message) == (("failed", "setup"), True)


def test_staging_follows_no_redirection_and_borrows_no_login(guarded, profile, web, far, home, monkeypatch):
    fill(far, {"in": "data", "private/in": "data"})
    password = PASSWORD.replace("\\", "\\\\").replace('"', '\\"')
    (home / ".netrc").write_text(f'machine 127.0.0.1 login {USER} password "{password}"\n')
    monkeypatch.setenv("HOME", str(home))
    trusting = Client(site=profile('[applications.cat]\nexecutable = "cat"'))

    for path, code in (("moved/in", "307"), ("private/in", "401")):
        job = app(DataStaging(file_name="in", source=f"{web.url}/{path}"))
        status = outcome(guarded(), job)
        assert (ending(status), code in status.message) == (("failed", "stage-in"), True)
        assert outcome(trusting, job).state == "finished"


def named(name, job, **fields):
    return replace(job, name=name, **fields)


def test_a_flow_shares_its_directory_has_its_gates_and_follows_no_link(slurm, profile, private):
    client = Client(site=profile(untrusted(), "slurm"))
    fallback = Event(messages=["process failure"], handlers=["spare"])
    jobs = [
        named("first", app(name="script"), events=[fallback]),
        named("spare", app(input="made")),
        named("second", app(input="made", output="copy")),
        named("third", app(input="link")),
    ]
    code = f"echo x >made; ln -s {private}/secret link"
    flow = client.submit(Flow(jobs=jobs, order="first ; second ; third"), files={"run.sh": code.encode()})

    endings = {status.name: ending(status) for status in flow.wait(timeout=120)}
    assert (endings["second"], endings["third"]) == (("finished", None), ("failed", "setup"))
    assert b"".join(client.fetch(flow.id, "copy")) == b"x\n"


@pytest.mark.parametrize("use", [{"output": "out"}, {"arguments": ["out"]}])
def test_a_restart_does_not_use_a_link_that_the_first_attempt_left(guarded, private, use):
    again = Event(messages=["process failure"], handlers=["restart"])
    job = replace(app(name="script", **use), events=[again])
    status = outcome(guarded(), job, **{"run.sh": f"echo x; ln -sf {private}/secret out; false".encode()})
    assert (ending(status), "link" in status.message) == (("failed", "setup"), True)


def test_transfer_jobs_stage_for_it(slurm, profile, web, far):
    fill(far, {"in": "data"})
    queue = subprocess.check_output(["sinfo", "--noheader", "--format=%R"], text=True).split()[0]
    settings = f'network = false\ntransfer_queue = "{queue}"\n' + untrusted(f'uri_hosts = ["{web.url}"]')
    staging = DataStaging(file_name="f", source=f"{web.url}/in", target=f"{web.url}/out")

    assert outcome(Client(site=profile(settings, "slurm")), app(staging)).state == "finished"
    assert contents(far) == {"in": "data", "out": "data"}


def test_the_scripts_pass_shellcheck(guarded, web, tmp_path):
    require("shellcheck")
    staging = DataStaging(file_name="f", source=f"{web.url}/in", target=f"{web.url}/out")
    full = app(staging, input="i", output="o", working_directory="d", spmd=Spmd(variation="MPI"))
    client = guarded()
    for job in (app(), full, app(arguments=["a"], environment={"MODE": "b"})):
        outcome(client, job)
    scripts = list(tmp_path.glob("store/jobs/*/job.sh"))
    done = subprocess.run(
        ["shellcheck", "--format=gcc", *scripts], capture_output=True, text=True, check=False
    )
    assert (len(scripts), done.stdout, done.returncode) == (3, "", 0)
