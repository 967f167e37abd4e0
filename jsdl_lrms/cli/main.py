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

SECTIONS: dict[str, list[click.Command]] = {
    "Submitting": [run, submit, resubmit, new, explain, convert],
    "Following jobs": [list_jobs, jobs.status, show, jobs.logs, jobs.wait, queues],
    "Changing jobs": [jobs.cancel, jobs.hold, jobs.release, jobs.resize, event, jobs.clean],
    "Setting up": [site, doctor, sandbox, completion],
}


class _InSections(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:10}", each.get_short_help_str(100)) for each in commands])


@click.group(cls=_InSections, commands=[each for commands in SECTIONS.values() for each in commands])
@click.version_option(package_name="jsdl-lrms")
def jsdl() -> None:
    """Run commands, job scripts and JSDL documents on Slurm or PBS, and learn how they ended.

    To try it: jsdl run -- echo hello
    """
