import pytest

from jsdl_lrms import Resources

from ...compile.sweeps.support import CPUS, statuses
from ...support import shell_job, until
from .batches import Batches, ran, submit_many


@pytest.fixture
def user(local_user):
    return local_user


class TestLocal(Batches):
    backend = "local"


def test_one_that_is_cancelled_and_cleaned_as_it_waits_never_runs(user):
    user.write("site.toml", 'backend = "local"')
    code = "echo {} >>ran; until [ -e go ]; do sleep 0.1; done"
    ids = submit_many(user, [shell_job(code.format(n), Resources(total_cpu_count=CPUS)) for n in range(4)])
    until((user.home / "ran").exists)

    user.jsdl("cancel", ids[2])
    user.jsdl("clean", ids[2])
    user.write("go", "")

    assert [each["state"] for each in statuses(user, "wait", *ids[:2], ids[3])] == ["finished"] * 3
    assert ran(user) == [0, 1, 3]
