"""Damaged replies and records that fuzzing found."""

import pytest

from jsdl_lrms import Unreachable
from jsdl_lrms.backends.slurm.listings import read_hosts
from jsdl_lrms.backends.slurm.queries import FIELD, read_sacct
from jsdl_lrms.tracking.job_files import moment
from jsdl_lrms.transports.base import Reply


@pytest.mark.parametrize("digits", [14, 19, 30, 5000])
def test_a_time_that_no_calendar_holds_is_unknown(digits):
    time = "1" * digits
    (row,) = read_sacct(
        Reply(0, FIELD.join(["7", "FAILED", "None", "3:0", time, time, "n1", "", "", "", "/"]), ""), None
    )
    assert (row.status.exit_code, row.status.ended) == (3, None)
    assert moment({"ended": time}, "ended") is None


def test_a_node_with_no_threads_is_an_unreadable_line():
    reply = Reply(0, "NodeName=n1 CPUTot=16 ThreadsPerCore=0 Partitions=a\n", "")
    with pytest.raises(Unreachable, match="cannot be read"):
        read_hosts(reply)


@pytest.mark.parametrize(("state", "free"), [("IDLE", (16, 2)), ("IDLE+DRAIN", (0, 0))])
def test_a_node_that_is_out_of_service_has_nothing_free(state, free):
    line = "NodeName=n1 CPUAlloc=0 CPUTot=16 AvailableFeatures=(null) Gres=gpu:2 RealMemory=1 AllocMem=0"
    (host,) = read_hosts(Reply(0, f"{line} State={state} ThreadsPerCore=1 Partitions=a\n", ""))
    assert (host.free_cpus, host.free_gpus) == free
