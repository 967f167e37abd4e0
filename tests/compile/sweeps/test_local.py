import os
import pty
import socket
from contextlib import suppress

import pytest

from ...support import exact, until
from .members import Members, sized
from .support import CPUS, ZERO, assign, counting, fill, shell, states, statuses, sweep, swept, values


@pytest.fixture
def user(local_user):
    return local_user


class TestLocal(Members):
    backend = "local"
    whole_machine = exact("TotalCPUCount", CPUS)


def test_members_of_different_sizes_share_the_cpus(user):
    code = 'echo "+$0" >>turns; sleep 0.2; echo "-$0" >>turns'
    id = user.submit(sized(code, *[1, CPUS] * 3), "--backend", "local")
    user.jsdl("wait", id)
    changes = list(map(int, (user.home / "turns").read_text().split()))
    assert len(changes) == 12
    assert max(sum(changes[:end]) for end in range(13)) == CPUS


def test_a_held_member_waits_while_later_ones_run(user):
    xml = counting("until [ -e go ]; do sleep 0.1; done", 3, resources=TestLocal.whole_machine)
    id = user.submit(xml, "--backend", "local")
    user.jsdl("hold", f"{id}.1")
    user.write("go", "")
    until(lambda: states(user, id) == ["finished", "held", "finished"])
    user.jsdl("release", f"{id}.1")
    assert [each["state"] for each in statuses(user, "wait", id)] == ["finished"] * 3


def test_waiting_on_a_terminal_shows_progress(user):
    id = user.submit(counting("until [ -e go ]; do sleep 0.1; done", 3), "--backend", "local")
    ours, theirs = pty.openpty()
    with user.start("jsdl", "wait", id, stderr=theirs, env={"TERM": "xterm"}) as waiting:
        os.close(theirs)
        shown = b""
        while b"0 of 3 ended" not in shown:
            shown += os.read(ours, 4096)
        user.write("go", "")
        # A terminal that nobody reads fills up, and stops its writer.
        with suppress(OSError):
            while os.read(ours, 4096):
                pass
        assert "3 finished" in waiting.communicate(timeout=60)[0]
    os.close(ours)
    assert "━" in shown.decode(errors="replace")


def test_shared_credentials_last_until_the_last_member_has_ended(user):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        uri = f"http://me:hush@127.0.0.1:{deaf.getsockname()[1]}/N"
        target = f"<Target><URI>{uri}</URI></Target>"
        flag = "<CreationFlag>overwrite</CreationFlag>"
        staging = f"<DataStaging><FileName>out</FileName>{flag}{target}</DataStaging>"
        code = 'until [ "$0" = 0 -o -e ../go ]; do sleep 0.1; done'
        both = assign(values(0, 1), ZERO, f"substring(//URI, {len(uri)}, 1)")
        id = user.submit(swept(shell(code, rest=staging), sweep(both)), "--backend", "local")

        def holders():
            return [
                path
                for path in user.home.glob("store/**/*")
                if path.is_file() and b"hush" in path.read_bytes()
            ]

        assert user.wait(f"{id}.0")["reason"] == "stage-out"
        assert [path.parent.name for path in holders()] == ["credentials"]
        user.write("go", "")
        user.jsdl("wait", id, expect=1)
        assert not holders()


@pytest.mark.parametrize(("token", "reason"), [("T*", None), ("T?", "setup")])
def test_a_token_must_be_in_one_of_the_templates(user, token, reason):
    user.write("with", "v=T*")
    user.write("without", "v=1")
    parts = (fill(values(1, 2), file, token) for file in ("with", "without"))
    ended = statuses(user, "wait", user.submit(swept(shell("true"), sweep(*parts)), "--backend", "local"))
    assert [(each["reason"], token in each["message"]) for each in ended] == [(reason, bool(reason))] * 2
