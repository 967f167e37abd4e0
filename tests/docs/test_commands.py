"""The manual's commands for researchers, typed by an ordinary user."""

import json
import re
import shutil
import socket
import subprocess

from ..requirements import require
from ..support import PROJECT, User, shell_job, until
from .pages import example, replay, typed


def listed(user):
    return [json.loads(line) for line in user.jsdl("list", "--json").stdout.splitlines()]


def made(commands):
    """What make would run. Run for real, these would run this test again."""
    require("make")
    script = f'make() {{ command make --dry-run "$@"; }}\n{commands}'
    return subprocess.check_output(["bash", "-ec", script], cwd=PROJECT, text=True)


def test_the_make_targets_exist():
    recipes = made(example("README.md", "make demo"))
    assert ("scripts/demo" in recipes, "pytest" in recipes) == (True, True)


def test_the_make_targets_of_the_containers_take_a_release():
    recipes = made(example("docs/guides/docker.md", "RELEASE=trixie"))
    assert re.findall(r"JSDL_TEST_DEBIAN=(\w+)", recipes) == ["bookworm", "trixie"]
    assert "docker/offline bookworm" in made(example("docs/guides/docker.md", "make test-docker-offline"))


def test_the_readmes_first_screen(user):
    user.write("nap.jsdl", example("README.md", "<JobDefinition"))
    user.write("train.sbatch", example("README.md", "#SBATCH"))
    replay(user, example("README.md", "$ jsdl submit"))


def test_completion(home):
    commands = example("docs/reference/commands.md", "jsdl completion bash")
    assert typed(User(home, {}), f"{commands}complete -p jsdl").endswith(" jsdl\n")


def test_a_local_job(home):
    user = User(home, {})
    id = typed(user, example("docs/reference/local.md", "--backend local")).strip()
    assert user.jsdl("logs", id).stdout == "hello\n"


def test_a_key(user):
    user.save(shell_job("true")).rename(user.home / "job.jsdl")
    first, second = typed(user, example("docs/reference/store.md", "jsdl submit --key") * 2).split()
    assert [status["id"] for status in listed(user)] == [first] == [second]


def test_a_sweep(user):
    shutil.copytree(PROJECT / "examples", user.home / "examples")
    printed = typed(user, example("docs/guides/sweeps.md", "examples/sweep.jsdl"))
    assert "6 finished" in printed
    assert printed.endswith("\nsecant tolerance=0.1\n")


def test_resizing(user):
    malleable = (
        (PROJECT / "examples/moldable.jsdl").read_text().replace('level="1"', 'level="1" malleable="true"')
    )
    user.write("hello", "#!/bin/sh\ntouch started\nexec sleep 600\n", 0o755)
    id = user.submit(malleable.replace("mpi_openmp", "other"))
    until(lambda: (user.home / "started").exists())

    typed(user, example("docs/guides/parallel.md", "jsdl resize", {"ID": id, "--notice 60s": "--notice 1s"}))

    assert (user.status(id)["nodes"], user.status(id)["processes"]) == (2, 4)


def test_the_status_of_a_flow(user):
    def rows(table):
        return [
            re.sub(r" \d+ (?=finished|failed)", " N ", " ".join(row.split())) for row in table.splitlines()
        ]

    id = user.jsdl("submit", "--wait", PROJECT / "examples/flow.jsdl").stdout.strip()
    command, _, table = example("docs/guides/flows.md", "$ jsdl status", {"v75vgjx4bq4x": id}).partition("\n")

    printed, _histories = typed(user, command.removeprefix("$ ")).split("\n\n", 1)
    assert rows(printed) == rows(table)


def test_drafting_and_using_profiles(user, login):
    user.save(shell_job("pwd")).rename(user.home / "job.jsdl")
    commands = example(
        "docs/guides/sites.md", "jsdl site init", {"me@alpha": f"{login.account.pw_name}@cluster"}
    )

    id = typed(user, commands).split()[-1]

    assert {path.name for path in user.home.glob(".config/jsdl-lrms/sites/*")} == {
        "default.toml",
        "alpha.toml",
    }
    assert user.jsdl("logs", "--follow", id).stdout == f"{login.home}\n"


def test_a_faulty_profile(laptop):
    laptop.write("alpha.toml", "\n" * 6 + '[nodes]\nmemry = "1G"\n')
    said = laptop.jsdl("site", "show", "alpha.toml", expect=2).stderr
    assert said == example("docs/guides/sites.md", "nodes.memry")


def test_submitting_over_ssh(user, login):
    port = re.search(r"Port (\d+)", login.config.read_text())[1]
    ours = {"alice@login.example.org": f"{login.account.pw_name}@cluster", "2222": port}
    user.write("cluster.toml", example("docs/guides/ssh.md", "ssh_options", ours))
    user.save(shell_job("pwd")).rename(user.home / "job.jsdl")

    assert typed(user, example("docs/guides/ssh.md", "jsdl submit")) == f"{login.home}\n"


def test_starting_the_portal(user):
    require("curl")
    shutil.copytree(PROJECT / "examples", user.home / "examples")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ours = {
            "cd examples/portal": "trap 'kill $!' EXIT; cd examples/portal",
            "/tmp/": f"{user.home}/",
            "uvicorn app:app": f"uvicorn --fd {listener.fileno()} --no-access-log app:app",
            "localhost:8000": f"127.0.0.1:{listener.getsockname()[1]}",
        }
        reply = typed(
            user, example("docs/guides/portal.md", "uvicorn app:app", ours), pass_fds=[listener.fileno()]
        )

    assert user.jsdl("logs", "--follow", json.loads(reply)["id"]).stdout == "1001: 7 11 13\n"


def test_everyday_use(user):
    printed = typed(user, example("docs/guides/everyday.md", "jsdl run"))
    assert re.search(r"(?s)^hello\n.* greeting .*finished.* 2 CPUs, 200M\n.* of 5m .*\nhello\nQUEUE", printed)
