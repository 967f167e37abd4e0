"""Rows that stand for members of arrays."""

import pytest

from jsdl_lrms.backends.pbs.arrays import as_a_job
from jsdl_lrms.backends.slurm.arrays import gathered
from jsdl_lrms.backends.slurm.queries import FIELD, ROW, read_sacct, read_squeue
from jsdl_lrms.transports.base import Reply


def squeue(id):
    return Reply(
        0,
        FIELD.join([id, "PENDING", "None", "0", "N/A", "N/A", "0", "N/A", *[""] * 4, "jsdl-t", f"/t{ROW}\n"]),
        "",
    )


@pytest.mark.parametrize(
    ("text", "indices"),
    [("3", [3]), ("[1%1]", [1]), ("[60-62,91-92]", [60, 61, 62, 91, 92]), ("[0-6:3,8%2]", [0, 3, 6, 8])],
)
def test_every_index_of_a_row_is_accounted_for(text, indices):
    accounted = Reply(
        0, FIELD.join([f"7_{text}", "CANCELLED by 5", "None", "0:0", "None", "9", *[""] * 4, "/t\n"]), ""
    )
    for rows in (read_squeue(squeue(f"7_{text}"), None)[0], read_sacct(accounted, None)):
        assert [(row.index, row.status.native.id) for row in rows] == [
            (each, f"7_{each}") for each in indices
        ]


@pytest.mark.parametrize("id", ["7_[1,3,...]", "7_[1-4,6", "7_[1-4:0]", "7_[]"])
def test_a_list_that_was_cut_short_is_no_evidence(id):
    rows, unreadable = read_squeue(squeue(id), None)
    assert (rows, len(unreadable)) == ([], 1)


def test_members_are_named_by_their_array():
    assert gathered(["7_2", "9", "7_1", "7_5", "8_0"]) == ["9", "7_[1-2,5]", "8_[0]"]


@pytest.mark.parametrize("letter", "XF")
def test_a_pbs_member_that_never_ran_has_no_ending_of_its_own(letter):
    deleted = {"job_state": letter, "substate": "92", "Exit_status": "0"}
    assert as_a_job(deleted, {}) is None
    assert as_a_job(deleted | {"array_index": "1", "run_count": "1"}, {})["job_state"] == "F"
