import re
import secrets

import pytest

from ...support import stored_ids
from .live import IS_MANAGER


@pytest.fixture
def user(pbs_user):
    return pbs_user


class Manager:
    def __init__(self, user):
        self.user, self.undoings = user, []

    def run(self, command, undoing=None):
        printed = self.user.run("qmgr", "-c", command).stdout
        self.undoings += filter(None, [undoing])
        return printed

    def queue(self, *settings, kind="execution"):
        name = f"jsdl{secrets.token_hex(3)}"
        self.run(f"create queue {name} queue_type={kind}", f"delete queue {name}")
        for setting in (*settings, "enabled=True", "started=True"):
            self.run(f"set queue {name} {setting}")
        return name

    def preempt_by(self, method):
        (before,) = re.findall(r"preempt_order = (.*)", self.run("list sched default"))
        self.run(f"set sched preempt_order={method}", f'set sched preempt_order="{before}"')


@pytest.fixture
def manager(user):
    if not IS_MANAGER:
        pytest.skip("needs a PBS to experiment on: set JSDL_TEST_PBS_MANAGER")
    someone = Manager(user)
    yield someone
    # PBS deletes no queue that has jobs.
    for id in stored_ids(user.home):
        user.jsdl("cancel", id)
        user.jsdl("wait", id, expect=None)
    for command in reversed(someone.undoings):
        user.run("qmgr", "-c", command)
