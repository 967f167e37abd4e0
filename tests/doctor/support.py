"""Running the doctor, and breaking what it checks."""

import json
import shutil

from jsdl_lrms.doctor import job_checks

# The sandbox has no cgroups, so the check of memory limits has a test of its own.
JOB_CHECKS = [check.name for check in job_checks.JOB_CHECKS if check is not job_checks.MEMORY_LIMIT]


def doctor(user, *argv, profile=None, expect=None):
    """The findings, by check."""
    site = ("--site", user.write("site.toml", profile)) if profile is not None else ()
    done = user.jsdl("doctor", "--json", *site, *argv, expect=expect, timeout=600)
    assert done.stdout, done.stderr
    assert "Traceback" not in done.stderr
    return {row["check"]: row for row in map(json.loads, done.stdout.splitlines())}


def having(findings, *outcomes):
    return {name: row["detail"] for name, row in findings.items() if row["outcome"] in outcomes}


def assert_found(findings, outcome, **said):
    """Each check, with _ for -, has that outcome, all those words, and a mend."""
    for check, words in said.items():
        finding = findings[check.replace("_", "-")]
        missing = [each for each in words if each not in finding["detail"]]
        assert (finding["outcome"], missing, bool(finding["mend"])) == (outcome, [], True), finding


def wrap(user, program, code):
    """Puts bash code before a program, for the user and the user's jobs. `$real` is the program."""
    if not (user.home / "bin").exists():
        user.run("mkdir", "bin")
        user.environment["PATH"] = f"{user.home}/bin:{user.environment['PATH']}"
    user.write(
        f"bin/{program}", f'#!/bin/bash\nreal={shutil.which(program)}\n{code}\nexec "$real" "$@"\n', 0o755
    )


def queued(user):
    return user.run("squeue", "--me", "--all", "--noheader", "--states=PD,R", "--format=%j").stdout.split()


def left_in_store(user):
    return [
        path for path in (user.home / "store").rglob("*") if "doctor-" in str(path.relative_to(user.home))
    ]
