"""The manual's Python, run by an ordinary user."""

import re
import shutil
import sys
import tomllib

import jsdl_lrms
from jsdl_lrms import plugin_api

from ..support import PROJECT, document, shell_job, spmd_xml
from .pages import example

SCOPED = """
from jsdl_lrms import Client, load
alice = Client().scoped("alice")
for number in "78":
    alice.scoped(labels={"run": number}).submit(load("job.jsdl"))
"""
SUBMIT = "from jsdl_lrms import Client\nprint(Client().submit(job).wait()[0].state)\n"


def python(user, program):
    return user.run(sys.executable, "-c", program).stdout


def test_the_readmes_program(user):
    user.save(shell_job("true")).rename(user.home / "job.jsdl")
    assert python(user, example("README.md", "import Client")) == "finished None 0\n"


def test_a_job_built_in_code(user, hello):
    shutil.copy(hello["mpich"], user.home / "hello")
    printed = python(user, example("docs/guides/python.md", 'key="greeting-1"'))
    assert ("finished 4\n" in printed, printed.count(" of 4 on ")) == (True, 4)


def test_cancelling_by_label(user):
    user.save(shell_job("sleep 600")).rename(user.home / "job.jsdl")
    then = "print(run.wait(run.jobs()[0].id)[0].state, sum(each.ended is None for each in alice.jobs()))"
    assert python(user, SCOPED + example("docs/guides/portal.md", "run.cancel(") + then) == "cancelled 1\n"


def test_staging(user, login):
    user.write("solve", '#!/bin/sh\nmkdir results\ncp "$1" results/\n')
    program = example("docs/guides/staging.md", "data_staging=", {"archive.example.org": "cluster"})

    assert python(user, program + SUBMIT) == "finished\n"
    assert (login.home / "run-1/settings.ini").read_text() == "steps = 100\n"


def test_a_launcher_from_a_package(laptop):
    declared = tomllib.loads(example("docs/guides/launchers.md", "project.entry-points"))["project"][
        "entry-points"
    ]
    ((group, points),) = declared.items()
    ((name, point),) = points.items()
    laptop.write("our_package.py", example("docs/guides/launchers.md", "import Launcher"))
    (laptop.home / "ours-1.dist-info").mkdir()
    laptop.write("ours-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: ours\nVersion: 1\n")
    laptop.write("ours-1.dist-info/entry_points.txt", f"[{group}]\n{name} = {point}\n")
    job = laptop.save(document(spmd_xml(variation=name)))

    script = laptop.jsdl("submit", "--dry-run", "--backend=slurm", job, env={"PYTHONPATH": str(laptop.home)})

    assert "--mpi=cray_shasta" in script.stdout


def test_the_back_end_is_the_one_that_tests_plugins_installs():
    package = PROJECT / "tests/backends/plugins/example"
    source = package / "src/jsdl_background/__init__.py"
    assert (
        example("docs/contributing/backends.md", "project.entry-points")
        in (package / "pyproject.toml").read_text()
    )
    assert example("docs/contributing/backends.md", "class Background") == source.read_text()
    assert (
        example("docs/contributing/backends.md", "class TestBackground")
        == (package / "contract.py").read_text()
    )


def test_the_diagram_names_real_classes():
    names = set(re.findall(r"\b[A-Z][a-z]+", example("docs/contributing/architecture.md", "document -> Job")))
    assert names - {*jsdl_lrms.__all__, *plugin_api.__all__} == set()
