import pytest

from ...support import exact, until
from .members import Members, sized
from .support import counting, states, statuses


@pytest.fixture
def user(pbs_user):
    return pbs_user


class TestPbs(Members):
    backend = "pbs"
    whole_machine = "<ExclusiveExecution>true</ExclusiveExecution>" + exact("TotalResourceCount", 3)


def test_members_whose_resources_differ_get_them_and_one_alone_is_no_array(user):
    id = user.submit(sized('echo "$0=$NCPUS"', 2, 4, 2), "--backend", "pbs")
    assert ["[" in each["native_id"] for each in statuses(user, "wait", id)] == [True, False, True]
    assert user.jsdl("logs", id).stdout.split() == ["2=2", "4=4", "2=2"]


def test_a_member_deleted_behind_our_back_has_not_finished(user):
    held = "<lrms:SchedulerOption>-a 203001010000</lrms:SchedulerOption>"
    site = user.write("site.toml", 'backend = "pbs"\nfile_lag = 1\n')
    id = user.submit(counting("true", 2, resources=held), "--site", site)
    for each in statuses(user, "status", id):
        user.run("qdel", each["native_id"])
    until(lambda: "pending" not in states(user, id))
    assert {each["state"] for each in statuses(user, "wait", id)} <= {"cancelled", "unknown"}
    user.jsdl("clean", "--force", id)
