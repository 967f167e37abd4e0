"""What must hold of a sweep on every back end. A subclass gives `user` and `backend`."""

import json

import pytest

from ...support import document, exact, posix, until
from .support import (
    ZERO,
    arguments,
    assign,
    counting,
    fill,
    loop,
    shell,
    states,
    statuses,
    sweep,
    swept,
    values,
)

TEXTS = [
    "plain",
    "",
    " two  words ",
    "$(touch bad) `x` $HOME",
    'it\'s "q" \\ *',
    "a\n#SBATCH -n 9\n#PBS -l x",
    "é&",
]


class Members:
    backend = ""
    # Makes a member wait for as long as another runs.
    whole_machine = ""

    @pytest.fixture
    def site(self, user):
        return "--site", user.write(
            "site.toml", f'backend = "{self.backend}"\nmax_array_size = 3\ngrace = 2\n'
        )

    def test_each_member_gets_its_own_text_status_and_log(self, user, site):
        code = 'printf "[%s][%s]" "$0" "$V"; echo "$0" >>ran; [ "$0" ]'
        plain = shell(
            code,
            '<posix:Environment name="V">&lt;X></posix:Environment>',
            identification="<JobName>n-X</JobName>",
        )
        texts = assign(values(*TEXTS), ZERO, "substring(//p:Environment[@name='V'], 2, 1)")
        xml = swept(plain, sweep(texts, assign(loop(10, 16), "substring(//JobName, 3)")))
        id = user.submit(xml, *site, "--key", "k")
        ended = statuses(user, "wait", id)
        assert [(each["id"], each["submission"], each["name"]) for each in ended] == [
            (f"{id}.{number}", id, f"n-{10 + number}") for number in range(7)
        ]
        assert [(each["state"], each["exit_code"]) for each in ended] == [
            ("finished", 0) if text else ("failed", 1) for text in TEXTS
        ]
        assert len({each["native_id"] for each in ended}) == 7
        logs = {each["id"]: each["text"] for each in statuses(user, "logs", id)}
        assert logs == {f"{id}.{number}": f"[{text}][<{text}>]" for number, text in enumerate(TEXTS)}
        assert user.submit(xml, *site, "--key", "k") == id
        assert (user.home / "ran").read_text().count("plain") == 1
        assert "6 finished, 1 failed" in user.jsdl("list").stdout
        assert user.jsdl("clean", f"{id}.1").stdout.split() == [f"{id}.1"]
        assert json.loads(user.jsdl("wait", "--json", id).stdout.splitlines()[1])["id"] == f"{id}.2"
        user.jsdl("clean", id)
        assert not [*(user.home / "store/jobs").iterdir(), *(user.home / "store/submissions").iterdir()]

    def test_members_that_share_files_run_apart_with_their_own_templates(self, user, site):
        user.write("show", '#!/bin/sh\ncat - deck.txt data; echo "$1"', 0o755)
        user.write("input", "in\n")
        user.write("deck.txt", "@N@ @NN@ @N@\n")
        for name in ("a", "b"):
            user.write(f"data-{name}", f"{name}\n")
        streams = "<posix:Input>input</posix:Input><posix:Output>out.txt</posix:Output>"
        source = f"<Source><URI>file://{user.home}/data-a</URI></Source>"
        flag = "<CreationFlag>overwrite</CreationFlag>"
        staging = f"<DataStaging><FileName>data</FileName>{flag}{source}</DataStaging>"
        letter = f"substring(//URI, {len(f'file://{user.home}/data-a')})"
        xml = swept(
            document(posix(arguments("X") + streams, "show"), rest=staging),
            sweep(
                fill(values("&@NN@", "2"), "deck.txt", "@N@"),
                assign(values("a", "b"), "//p:Argument", letter),
            ),
            sweep(fill(values("x"), "deck.txt", "@NN@", 'assignDefault="d"')),
        )
        id = user.submit(xml, *site)
        assert [(each["state"], each["message"]) for each in statuses(user, "wait", id)] == [
            ("finished", "")
        ] * 3
        assert [(user.home / f"{id}.{number}/out.txt").read_text() for number in range(3)] == [
            "in\n&@NN@ d &@NN@\na\na\n",
            "in\n2 d 2\nb\nb\n",
            "in\n@N@ x @N@\na\nX\n",
        ]
        assert (user.home / "deck.txt").read_text() == "@N@ @NN@ @N@\n"

    def test_one_member_or_all_are_held_released_and_cancelled(self, user, site):
        id = user.submit(counting(': >"ran-$0"; sleep 600', 5, resources=self.whole_machine), *site)
        until(lambda: list(user.home.glob("ran-*")) and "running" in states(user, id))
        running = states(user, id).index("running")
        last = max({0, 1, 2, 3, 4} - {running})

        def expected(waiting, **others):
            return [
                others.get(f"m{number}", "running" if number == running else waiting) for number in range(5)
            ]

        assert states(user, id) == expected("pending")
        user.jsdl("cancel", f"{id}.{last}", expect=None)
        gone = {f"m{last}": "cancelled"}
        until(lambda: states(user, id) == expected("pending", **gone))
        user.jsdl("hold", id)
        assert states(user, id) == expected("held", **gone)
        user.jsdl("release", id)
        assert states(user, id) == expected("pending", **gone)
        user.jsdl("cancel", id)
        assert [(each["state"], each["reason"]) for each in statuses(user, "wait", id)] == [
            ("cancelled", "user")
        ] * 5
        assert [path.name for path in user.home.glob("ran-*")] == [f"ran-{running}"]


def sized(code, *counts):
    resources = exact("TotalResourceCount", 1) + exact("IndividualCPUCount", 1)
    return swept(
        shell(code, resources=resources), sweep(assign(values(*counts), ZERO, "//IndividualCPUCount/Exact"))
    )
