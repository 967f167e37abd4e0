"""`jsdl doctor` and the pytest plugin, on a cluster that has everything."""

import json
import subprocess

from ...support import PROGRAMS, PROJECT
from .support import CGROUPS


def run(program, *arguments):
    done = subprocess.run([PROGRAMS / program, *arguments], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_doctor_finds_the_cluster_sound(cluster):
    printed = run("jsdl", "doctor", "--site", cluster.site, "--run", "--json")

    outcomes = {result["check"]: result["outcome"] for result in map(json.loads, printed.splitlines())}
    assert outcomes["accounting"] == "ok"
    assert outcomes.pop("memory-limit") == ("ok" if CGROUPS else "skipped")
    assert {check: outcome for check, outcome in outcomes.items() if outcome != "ok"} == {}


def test_the_example_of_an_admins_tests_passes(cluster):
    run("pytest", "-p", "no:cacheprovider", PROJECT / "examples/admin-tests", "--jsdl-site", cluster.site)
