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

    results = {result["check"]: result for result in map(json.loads, printed.splitlines())}
    outcomes = {check: result["outcome"] for check, result in results.items()}
    assert results["habits"]["detail"] == "a prolog"
    assert outcomes["accounting"] == "ok"
    assert outcomes.pop("memory-limit") == ("ok" if CGROUPS else "skipped")
    assert {check: outcome for check, outcome in outcomes.items() if outcome != "ok"} == {}


def test_the_doctor_accepts_each_node(cluster):
    printed = run("jsdl", "doctor", "--site", cluster.site, "--only=each-node", "--nodes=all", "--json")

    details = {result["check"]: result["detail"] for result in map(json.loads, printed.splitlines())}
    for node in ("n1", "n2", "n3"):
        assert "MPI across nodes works" in details[f"node:{node}"]
        assert ("its memory limit works" in details[f"node:{node}"]) == CGROUPS


def test_the_example_of_an_admins_tests_passes(cluster):
    run("pytest", "-p", "no:cacheprovider", PROJECT / "examples/admin-tests", "--jsdl-site", cluster.site)
