"""The jsdl command."""

import click

from . import jobs
from .completion import completion
from .convert import convert
from .doctor import doctor
from .events import event
from .explain import explain
from .listing import list_jobs
from .new import new
from .queues import queues
from .resubmit import resubmit
from .run import run
from .sandbox import sandbox
from .show import show
from .site import site
from .submit import submit

_COMMANDS = [
    *(run, submit, resubmit, explain, new, convert, site, sandbox, doctor, completion),
    *(jobs.status, jobs.wait, jobs.cancel, jobs.hold, jobs.release, jobs.resize, jobs.logs),
    *(event, list_jobs, show, queues, jobs.clean),
]


@click.group(commands=_COMMANDS)
@click.version_option(package_name="jsdl-lrms")
def jsdl() -> None:
    """Run JSDL job documents on a batch system, and learn how they ended."""
