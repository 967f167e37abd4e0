"""A caller's text may be of a subclass of `str`, or a member of an enum."""

from enum import Enum

import pytest

from jsdl_lrms import Application, Job, Sweep


class Text(str):
    pass


def member(value):
    """`str` gives its name, and not its value."""
    return Enum("Choice", {"NAME": value}, type=type(value)).NAME


@pytest.mark.parametrize("kind", [Text, member])
def test_it_is_stored_and_sent_as_its_characters(jsdl_fake, kind):
    client = jsdl_fake.client().scoped(kind("alice"), labels={kind("team"): kind("red")})
    application = Application(executable="echo", arguments=[kind("one"), member(2)])
    job = Job(name=kind("name"), application=application)

    made = client.submit(job, key=kind("k"), queue=kind("main"), account=kind("physics"))

    (sent,) = jsdl_fake.jobs()
    told = [sent.request[name] for name in ("name", "arguments", "queue", "account")]
    assert told == ["name", ["one", "2"], "main", "physics"]
    again = jsdl_fake.client().scoped("alice", labels={"team": "red"})
    assert again.submit(job, key="k", queue="main", account="physics").id == made.id


def test_a_member_of_a_sweep_gets_the_value_of_an_enum():
    job = Job(application=Application(executable="echo", arguments=["{a}", "{b}"]))

    (only,) = Sweep(job, [{member("a"): member("one"), "b": member(2)}])

    assert only.application.arguments == ("one", "2")
