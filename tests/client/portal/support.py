"""Jobs for a site that trusts no document, and what became of them."""

import subprocess
import uuid
from dataclasses import replace

import pytest

from jsdl_lrms import Application, Job, Refused, Resources

from ...support import shell_job

GATED = "until [ -e go ]; do sleep 0.1; done"
# `script` stands for an application that makes links, as one that unpacks an archive does.
APPLICATIONS = """
[applications.cat]
executable = "cat"
[applications.script]
executable = "bash"
arguments = ["run.sh"]
"""


def untrusted(settings=""):
    return f"{APPLICATIONS}\n[untrusted]\n{settings}"


def app(*stagings, name="cat", resources=None, **fields):
    application = Application(name=name, **fields)
    return Job(application=application, resources=resources or Resources(), data_staging=stagings)


def counted(name):
    """A job that adds a line to a file each time that it runs."""
    return replace(shell_job(f"echo ran >>{name}"), name=name)


def too_long_to_wait_for():
    return shell_job("sleep 600")


def refusal(call, *arguments, **options):
    with pytest.raises(Refused) as refused:
        call(*arguments, **options)
    return str(refused.value)


def fetched(client, id):
    return {name: b"".join(client.fetch(id, name)) for name in client.files(id)}


def queued(name):
    """How many jobs of this name the scheduler has been given."""
    listing = ["squeue", "--noheader", "--states=all", f"--name={name}"]
    return len(subprocess.run(listing, check=True, capture_output=True).stdout.splitlines())


def unique():
    """A name that no other test's job has."""
    return f"job-{uuid.uuid4().hex}"
