"""The table, the JUnit file, the baseline, and wrong calls."""

import json

import pytest
from lxml import etree

from .support import doctor, queued, wrap


def test_the_table_has_a_mend_under_each_failure_and_nothing_for_a_terminal_to_act_on(user):
    wrap(user, "sinfo", r"printf 'broken \033[2J\n' >&2; exit 1")

    lines = user.jsdl("doctor", "--junit", "out.xml", expect=1).stdout.splitlines()

    at = next(place for place, line in enumerate(lines) if line.startswith("scheduler"))
    assert lines[at].split(maxsplit=2) == ["scheduler", "failed", r"sinfo failed: broken \x1b[2J"]
    assert lines[at + 1].strip().startswith("mend: start the scheduler")
    assert lines[-1] == "5 ok, 1 failed, 8 skipped"
    assert etree.parse(user.home / "out.xml").find(".//failure").get("message").endswith(r"\x1b[2J")


def test_junit_tells_failed_from_never_started(user):
    profile = 'directives = ["--begin=now+3600"]\nnodes.cpus = 99'

    findings = doctor(
        user, "--only", "signal", "--timeout", "1", "--junit", "out.xml", profile=profile, expect=1
    )

    suite = etree.parse(user.home / "out.xml").find("testsuite")
    assert [case.get("name") for case in suite] == list(findings)
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == [str(len(findings)), "1", "1"]
    assert suite.xpath("testcase[failure]/@name") == ["profile-facts"]
    assert suite.xpath("testcase[error/@type='never-started']/@name") == ["signal"]


def test_a_baseline_shows_just_what_changed(user):
    run, files = ("doctor", "--only", "moldable"), ("before.xml", "before.json")
    user.write("before.json", user.jsdl(*run, "--json", "--junit", "before.xml").stdout)

    for file in files:
        assert user.jsdl(*run, "--baseline", file).stdout.endswith(
            "Nothing has changed since the baseline.\n"
        )
    wrap(user, "srun", "echo pmi2 pmix none; exit")
    for file in files:
        changes = user.jsdl("doctor", "--baseline", file).stdout.partition("Changed since the baseline:\n")[2]

        was, now, left_out = changes.splitlines()
        assert was.split()[:3] == ["mpi-plugins", "was", "ok:"]
        assert now.split(maxsplit=1) == ["now", "ok: srun has none, pmi2, pmix"]
        assert left_out == "Not checked this time: moldable, nodes-tried, clean-up"
        findings = doctor(user, "--baseline", file, "--junit", file)
        assert [name for name, row in findings.items() if row["changed"]] == ["mpi-plugins"]


def test_a_baseline_may_have_been_saved_again_and_its_nodes_are_listed_as_one(user):
    rows = [json.dumps({"check": f"node:n{number}", "outcome": "ok", "detail": ""}) for number in (1, 2, 3)]
    user.write("before.json", "\ufeff" + "\r\n".join([*rows, "", ""]))

    table = user.jsdl("doctor", "--baseline=before.json").stdout

    assert table.endswith("Not checked this time: node:n[1-3]\n")


@pytest.mark.parametrize(
    ("argv", "said"),
    [
        (["--baseline", "absent"], "cannot be read"),
        (["--baseline", "other.xml"], "no record of a run"),
        (["--baseline", "list.json"], "no record of a run"),
        (["--baseline", "/dev/zero"], "no record of a run"),
        (["--junit", "absent/out.xml"], "cannot be written"),
        (["--only", "shpe"], "use one of each-node, shared-folder"),
        (["--nodes", "0"], "a job needs a node"),
        (["--nodes", "n[1-2"], "not a list of hosts"),
        (["--only", "each-node"], "give --nodes all"),
        (["--fail-on", "change"], "give a --baseline"),
        (["--queue", ""], "cannot be the name"),
        (["--site", "absent"], "no site profile"),
    ],
)
def test_a_wrong_call_is_refused_before_any_job(user, argv, said):
    user.write("other.xml", '<testsuite><testcase name="a"/></testsuite>')
    user.write("list.json", "[1]")

    assert said in user.jsdl("doctor", "--run", *argv, expect=2).stderr
    assert (queued(user), (user.home / "store").exists()) == ([], False)
