"""What fits a terminal of 80 columns, and what is said of rows that are left out."""

import sys
from datetime import UTC, datetime

import pytest

from jsdl_lrms import Client, State, Status
from jsdl_lrms.cli.main import jsdl
from jsdl_lrms.cli.statuses import print_statuses

from ..support import PROJECT


@pytest.mark.parametrize("example", ["hybrid", "moldable", "sweep"])
def test_explain_fits_a_terminal_and_breaks_no_word(example, capsys, monkeypatch):
    def printed():
        jsdl(["explain", "--backend=pbs", f"{PROJECT}/examples/{example}.jsdl"], standalone_mode=False)
        return capsys.readouterr().out

    piped = printed()
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = printed()

    assert max(map(len, shown.splitlines())) <= 80 < max(map(len, piped.splitlines()))
    assert shown.split() == piped.split()


def test_failed_members_that_are_not_listed_are_counted(capsys, tmp_path):
    now = datetime.now(UTC)
    members = [Status(id=f"s.{n}", submission="s", state=State.FAILED, submitted=now) for n in range(23)]
    print_statuses(Client(home=tmp_path), members, as_json=False)
    *rows, last = capsys.readouterr().out.splitlines()
    assert (sum(row.startswith("s.") for row in rows), last.startswith("... and 3 more")) == (20, True)
