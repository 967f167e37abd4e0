"""jsdl submit, which is also jsdl-submit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from ..client.client import Client
from ..frozen import replace
from ..model.errors import Fault, JsdlError, OutcomeUnknown, Refused, Unreachable, refusal
from ..model.status import Status
from . import completion, options
from .arguments import WithArguments, files_and_arguments
from .statuses import exit_status, print_statuses, waited_for
from .terminal import tell, warn

if TYPE_CHECKING:
    from ..client.prepared import PreparedSubmission


@click.command(cls=WithArguments)
@click.argument(
    "files", metavar="FILE... [-- ARGUMENT...]", nargs=-1, required=True, shell_complete=completion.files
)
@options.planning
@click.option("--wait", is_flag=True, help="Wait for the jobs; exit 0 only if all finished.")
@click.option("--dry-run", is_flag=True, help="Print the job script, and submit nothing.")
@click.option(
    "--key",
    metavar="KEY",
    help="Repeated with the same key, the call returns the same job and queues nothing.",
)
@click.option("--inherit-env", is_flag=True, help="Pass all of this shell's variables to the job.")
@click.option(
    "--after",
    metavar="ID",
    multiple=True,
    shell_complete=completion.ids,
    help="Run only once this has finished; repeatable.",
)
@click.option(
    "--after-any",
    metavar="ID",
    multiple=True,
    shell_complete=completion.ids,
    help="Run only once this has ended, in whatever way; repeatable.",
)
@options.as_json
def submit(
    files: Sequence[str],
    backend: str | None,
    site: str | None,
    ignore: Sequence[str],
    wait: bool,
    dry_run: bool,
    key: str | None,
    inherit_env: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Submit JSDL documents or job scripts, and print one id a line.

    A FILE of - is standard input. The words after a job script are its arguments, unless all are job files.
    """
    files, arguments = files_and_arguments(files)
    if key is not None and len(files) > 1:
        raise refusal(
            "a key names one submission, and there are several files", "submit each with its own key"
        )
    with Client(backend, site=site) as client:
        jobs = _prepared(
            client, files, arguments, ignore, offline=dry_run, key=key, inherit_env=inherit_env, **settings
        )
        if dry_run:
            for file, job in zip(files, jobs, strict=True):
                scripts = list(job.scripts())
                for script in scripts:
                    click.echo(script, nl=False)
                if len(scripts) > 1 and not job.drawing():
                    tell(f"{file}: warning: these are {len(scripts)} scripts, to be submitted one by one")
            return
        ids = []
        for file, job in zip(files, jobs, strict=True):
            try:
                ids.append(job.submit().id)
            except Refused as refused:
                raise _with_account(options.in_file(refused, file), files, ids) from None
            except Unreachable as error:
                raise _with_account(error, files, ids) from None
            except OutcomeUnknown as doubt:
                announce(client, doubt.submission, as_json, wait=False)
                raise _with_account(doubt, files, ids) from None
            announce(client, ids[-1], as_json, wait)
        if wait:
            wait_for(client, ids, as_json)


def wait_for(client: Client, ids: Sequence[str], as_json: bool) -> None:
    """Exits as `wait` does."""
    statuses = waited_for(client, ids)
    print_statuses(client, statuses, as_json, err=not as_json)
    raise click.exceptions.Exit(exit_status(client, statuses))


def _prepared(
    client: Client,
    files: Sequence[str],
    arguments: Sequence[str],
    ignore: Sequence[str],
    offline: bool,
    **settings: Any,
) -> list["PreparedSubmission"]:
    """Plans every document before any is submitted."""
    jobs, faults = [], list[Fault]()
    for file in files:
        try:
            job = options.read_job(file, settings["strict"], ignore, arguments)
        except Refused as refused:
            faults += refused.faults
            continue
        try:
            # Once a fault is found, a silent scheduler must not hide it.
            jobs.append(client.prepare(job, offline=offline or bool(faults), **settings))
        except Refused as refused:
            raise Refused(*refused.faults, *faults) from None
        if not offline and jobs[-1].is_repeat:
            continue
        report = jobs[-1].report()
        faults += report.faults
        for warning in report.warnings:
            warn(warning)
    if faults:
        raise Refused(*faults)
    return jobs


def _with_account(error: JsdlError, files: Sequence[str], ids: Sequence[str]) -> JsdlError:
    """Says what became of the other files, so that a repeat doubles none."""
    for file, id in zip(files, ids, strict=False):
        error.add_note(f"{file} was submitted as {id}, and goes on")
    if rest := files[len(ids) + isinstance(error, OutcomeUnknown) :] if len(files) > 1 else ():
        error.add_note(f"not submitted: {', '.join(rest)}")
    return error


def announce(client: Client, id: str | None, as_json: bool, wait: bool) -> None:
    if id and not as_json:
        click.echo(id)
    elif id and wait:
        tell(f"submitted {id}")
    elif id:
        try:
            statuses: Sequence[Status] = client.lazy_status(id)
        except Unreachable as error:
            # The id must be printed even if the scheduler answers no query.
            statuses = [replace(each, message=str(error)) for each in client.stored_status(id)]
        print_statuses(client, statuses, as_json)
