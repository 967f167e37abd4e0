"""What a control job makes of PBS's words on a job. No test may take a host from a real cluster."""

import subprocess

import pytest

from ...support import PROJECT

NO_HISTORY = "PBS is not configured to maintain job history"


def listing(substate, status):
    return f"Job Id: 7.head\n    job_state = F\n    substate = {substate}\n    Exit_status = {status}\n"


@pytest.mark.parametrize(
    ("code", "history", "files", "fate"),
    [
        (0, "", {}, "live"),
        # The server does not answer.
        (1, "", {}, "live"),
        (35, listing(92, 0), {}, ""),
        (35, listing(93, 137), {"claim": ""}, ""),
        (35, listing(91, 0), {}, "stopped"),
        (35, listing(93, -29), {}, "time limit"),
        (35, listing(93, -20), {}, "node failure"),
        (35, listing(93, -4), {}, "node failure"),
        (35, listing(93, -27), {}, "out of memory"),
        (153, NO_HISTORY, {}, ""),
        (153, NO_HISTORY, {"claim": ""}, "node failure"),
        (153, NO_HISTORY, {"claim": "", "7.head.OU": ""}, ""),
        (
            153,
            NO_HISTORY,
            {"claim": "", "7.head.OU": "=>> PBS: job killed: mem 9kb exceeded"},
            "out of memory",
        ),
    ],
)
def test_the_fate_of_a_job_on_pbs(tmp_path, code, history, files, fate):
    (tmp_path / "bin").mkdir()
    qstat = f"#!/bin/sh\n[ $1 = -f ] || exit {code}\ncat '{tmp_path}/history'\n"
    for name, text in {
        **files,
        "history": history,
        "conf": f"PBS_EXEC='{tmp_path}'",
        "bin/qstat": qstat,
    }.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "bin/qstat").chmod(0o755)
    argv = [
        "bash",
        "-c",
        '. "$0/functions.sh"; . "$0/other_jobs.sh"; jsdl_fate 7.head "$1"',
        PROJECT / "templates/pbs",
        tmp_path,
    ]
    variables = {"PATH": "/usr/bin:/bin", "PBS_CONF_FILE": str(tmp_path / "conf")}

    assert (
        subprocess.run(argv, env=variables, capture_output=True, text=True, check=True).stdout.strip() == fate
    )
