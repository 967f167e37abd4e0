"""jsdl run."""

import fcntl
import os
import termios
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import click

from ..client.client import Client
from ..model.errors import JsdlError, Refused, refusal
from ..model.status import LIVE, WAITING, State
from .job_options import COMMAND, OPTIONS, make_job
from .statuses import exit_status, print_statuses, state_of
from .submit import submit
from .sweep_options import SWEEP_OPTIONS, swept
from .terminal import INTERRUPTED, NOT_FINISHED, Command, tell, warn, write_output

_INPUT_MEND = "save it in a file and give that as --input, or add </dev/null"
_FLAGS = {"--wait", "--json", "--ignore", *(flag for option in OPTIONS for flag in option.opts)}
_OF_SUBMIT = [
    each for each in submit.params if isinstance(each, click.Option) and _FLAGS.isdisjoint(each.opts)
]


@click.command(
    cls=Command,
    params=[COMMAND, *SWEEP_OPTIONS, *OPTIONS, *_OF_SUBMIT],
    context_settings={"allow_interspersed_args": False},
)
@click.option("--detach", is_flag=True, help="Print the job's id, and leave it running.")
def run(
    command: Sequence[str], backend: str | None, site: str | None, detach: bool, dry_run: bool, **values: Any
) -> None:
    """Run a command as a job, and print its output.

    It exits as `wait` does. Ctrl-C leaves the job running, and says how to follow or cancel it. A job that
    can never start is cancelled.
    """
    job = swept(make_job(command, values), values)
    settings = {each.name: values[each.name] for each in _OF_SUBMIT if each.name and values.get(each.name)}
    logs = [Path(values["working_directory"] or "", values[log] or "") for log in ("output", "error")]
    is_one_file = values["output"] is not None and len(set(map(os.path.abspath, logs))) == 1
    expects_no_input = not (dry_run or detach or values["input"] or values["table"])
    if expects_no_input and _has_input():
        raise refusal("the job would not get this standard input", _INPUT_MEND)
    with Client(backend, site=site) as client:
        if dry_run:
            settings.pop("key", None)
            click.echo(client.script(job, **settings), nl=False)
            return
        submission = client.submit(job, **settings)
        try:
            for warning in submission.warnings:
                warn(warning)
            if detach:
                click.echo(submission.id)
                return
            tell(f"submitted {submission.id}")
            status = _follow(client, submission.id, is_one_file)
            # A slow program before it in a pipeline had written nothing at the start.
            if expects_no_input and _has_input():
                tell(f"jsdl: {submission.id} did not get this standard input; {_INPUT_MEND}")
                status = status or NOT_FINISHED
            raise click.exceptions.Exit(status)
        except KeyboardInterrupt:
            tell(f"jsdl: interrupted; {_what_became_of(client, submission.id)}")
            raise click.exceptions.Exit(INTERRUPTED) from None
        except BrokenPipeError:
            tell(f"jsdl: the output was closed; {_what_became_of(client, submission.id)}")
            raise


def _has_input() -> bool:
    """Whether a pipe or a file on standard input has bytes. It does not take them."""
    with suppress(OSError):
        return not os.isatty(0) and any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))
    return False


def _follow(client: Client, id: str, is_one_file: bool) -> int:
    """`is_one_file` says that the job's errors are among its output."""
    told = set()
    for status in client.watch(id):
        if status.state not in WAITING:
            break
        if status.message not in told:
            tell(f"{id} is {status.state}: {status.message}")
            told.add(status.message)
            if client.is_stuck(id):
                # The scheduler may have said so only since that status.
                if (latest := client.lazy_status(id)[0]).message not in told:
                    tell(f"{id} is {latest.state}: {latest.message}")
                client.cancel(id)
                tell(f"jsdl: {id} is cancelled; see `jsdl queues`, or leave it queued with --detach")
                return NOT_FINISHED
    errors = threading.Thread(target=_copy, args=(client, id, "stderr"), daemon=True)
    if not is_one_file:
        errors.start()
    _copy(client, id, "stdout")
    if errors.is_alive():
        errors.join()
    statuses = client.wait(id)
    if len(statuses) > 1:
        print_statuses(client, statuses, as_json=False, err=True)
    elif (last := statuses[0]).state is not State.FINISHED:
        tell(": ".join(filter(None, [f"jsdl: {id} {state_of(last)}", last.message])))
    return exit_status(client, statuses)


def _copy(client: Client, id: str, stream: Literal["stdout", "stderr"]) -> None:
    """A refusal must not end the command, whose exit status would then say that nothing was submitted."""
    try:
        write_output(client.logs(id, stream=stream, follow=True), err=stream == "stderr")
    except JsdlError as error:
        if stream == "stdout" and not isinstance(error, Refused):
            raise
        tell(f"jsdl: cannot read the job's {stream}: {error}")


def _what_became_of(client: Client, id: str) -> str:
    state = "goes on"
    # A second Ctrl-C need not wait for the scheduler.
    with suppress(JsdlError, KeyboardInterrupt):
        statuses = client.status(id)
        if not (live := [each for each in statuses if each.state in LIVE]):
            return (
                f"{id} is {state_of(statuses[0])}" if len(statuses) == 1 else f"all jobs of {id} have ended"
            )
        state = f"is {live[0].state}, and goes on"
    return f"{id} {state}: `jsdl logs -f {id}` follows it, and `jsdl cancel {id}` stops it"
