"""What a job really gets from each setting, on the sandbox."""

import json
import re

import pytest
import tomli_w

from jsdl_lrms import Application, InFileSystem, Job, Level, Parallel, Resources, Spmd

from ..support import PROJECT, shell_job, until

AWKWARD = "a  'b' \"$(touch ran)\" `touch ran` \\ * ;\n#é"


def granted(user, native):
    return dict(re.findall(r"(\S+?)=(\S*)", user.run("scontrol", "show", "job", native).stdout))


def site(user, **settings):
    return "--site", user.write("site.toml", tomli_w.dumps(settings))


def test_the_scheduler_gets_the_defaults_features_hosts_and_directives(user):
    profile = site(
        user,
        defaults={"queue": "short", "account": "physics", "wall_time": "5m"},
        features={"arm": "fast", "linux": "fast"},
        host_groups={"even": ["n2", "n4"]},
        directives=["--nice=7", "--mail-user=a b;$(c)", "--mail-type=FAIL"],
    )
    job = shell_job(
        "echo $SLURMD_NODENAME",
        Resources(cpu_architecture="arm", operating_system="LINUX", candidate_hosts=["even"]),
    )
    outcome = user.outcome(job, *profile)
    got = granted(user, outcome["native_id"])
    assert outcome["stdout"] == "n4\n"
    assert [got[name] for name in ("Partition", "Account", "TimeLimit", "Nice")] == [
        "short",
        "physics",
        "00:05:00",
        "7",
    ]
    assert "MailUser=a b;$(c) " in user.run("scontrol", "show", "job", outcome["native_id"]).stdout


@pytest.mark.parametrize(("style", "memory"), [("node", "3072,"), ("cpu", ",768"), ("none", ",512")])
def test_memory_is_asked_for_in_the_sites_style(user, style, memory):
    resources = Resources(individual_cpu_count=4, individual_physical_memory=3 * 2**30)
    job = shell_job("echo $SLURM_MEM_PER_NODE,$SLURM_MEM_PER_CPU", resources)
    assert user.outcome(job, *site(user, memory_style=style))["stdout"] == f"{memory}\n"


def test_an_application_of_the_site_runs_after_its_prologue_and_modules(user):
    user.write(
        "show me", '#!/bin/bash\nprintf "%s\\0" "$@" "$LOADED" "$OWN" "$SITE" "$KEPT_1" "${LOST-}"', 0o755
    )
    (user.home / "a $b").mkdir()
    profile = site(
        user,
        prologue='module() { export LOADED+="$2 "; }',
        modules=["first;$(touch${IFS}ran)"],
        environment={"SITE": AWKWARD},
        inherit=["KEPT_*"],
        file_systems={"WORK": {"mount_point": "$HOME/a $b"}},
        applications={
            "show/2": {
                "executable": "show me",
                "arguments": [AWKWARD],
                "modules": ["second"],
                "environment": {"OWN": AWKWARD},
            }
        },
    )
    application = Application(name="show", version="2", arguments=[InFileSystem("WORK", "f")])
    job = Job(application=application, resources=Resources(modules=["third"]))
    outcome = user.outcome(job, *profile, env={"KEPT_1": "kept", "LOST": "lost"})
    assert outcome["stdout"].split("\0")[:-1] == [
        *(AWKWARD, f"{user.home}/a $b/f", "first;$(touch${IFS}ran) second third "),
        *(AWKWARD, AWKWARD, "kept", ""),
    ]
    assert not (user.home / "ran").exists()


def test_a_prologue_that_fails_stops_the_job(user):
    outcome = user.outcome(shell_job("echo ran"), *site(user, prologue="false"))
    assert (outcome["state"], outcome["reason"], outcome["stdout"]) == ("failed", "setup", "")


def test_the_sites_launcher_starts_the_processes(user):
    starter = user.write("start", '#!/bin/bash\nprintf "%s\\0" "$1" "$2" "$FABRIC"', 0o755)
    own = {"command": [str(starter), "-n{processes}", AWKWARD], "environment": {"FABRIC": AWKWARD}}
    job = shell_job("true", spmd=Spmd(variation="MPI", processes=3))
    outcome = user.outcome(job, *site(user, launchers={"MPI": "own", "own": own}))
    assert outcome["stdout"].split("\0")[:-1] == ["-n3", AWKWARD, AWKWARD]


def test_a_template_of_the_site_replaces_ours_and_binding_has_its_default(user):
    (user.home / "parts/scheduler").mkdir(parents=True)
    header = (PROJECT / "templates/slurm/header.sh.j2").read_text()
    user.write("parts/scheduler/header.sh.j2", header + "export FROM={{ plan.name }}\n")
    job = shell_job(
        "echo $FROM $OMP_PLACES", name="mine", parallel=Parallel(type="openmp", levels=[Level(parallelism=2)])
    )
    outcome = user.outcome(job, *site(user, templates="parts", defaults={"binding": "cores"}))
    assert outcome["stdout"] == "mine cores\n"


def test_cpu_time_as_wall_time_kills_after_the_grace(user):
    job = shell_job("trap '' TERM; sleep 25; echo survived", Resources(individual_cpu_time=2))
    outcome = user.outcome(job, *site(user, cpu_time_is_wall_time=True, grace=1))
    assert (outcome["reason"], outcome["stdout"]) == ("time-limit", "")


def test_a_job_outlives_its_profile(user):
    connection = user.environment["SLURM_CONF"]
    user.environment["SLURM_CONF"] = str(user.home / "absent.conf")
    profile = site(user, environment={"SLURM_CONF": connection}, job_folders="~/my jobs")
    try:
        id = user.submit(shell_job("echo started; sleep 600"), *profile)
        output = user.home / "my jobs" / id / "stdout"
        until(lambda: output.exists() and output.read_text())
        profile[1].write_text("not a profile any more")
        user.environment["JSDL_LRMS_SITE"] = str(profile[1])
        assert json.loads(user.jsdl("status", "--json", id).stdout)["state"] == "running"
        profile[1].unlink()
        user.jsdl("cancel", id)
        assert user.wait(id)["state"] == "cancelled"
        assert user.jsdl("logs", id).stdout == "started\n"
    finally:
        user.environment["SLURM_CONF"] = connection
