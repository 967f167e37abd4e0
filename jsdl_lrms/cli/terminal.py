"""What every command shares: safe printing, and errors as exit statuses."""

import codecs
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from ..model.errors import Fault, JsdlError, Refused

NOT_FINISHED, REFUSED, UNKNOWN = 1, 2, 3
INTERRUPTED, _PIPE_CLOSED = 130, 141


def plain(text: object) -> str:
    """With nothing in it that a terminal would act on."""
    if (text := str(text)).isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def tell(text: object) -> None:
    click.echo(plain(text), err=True)


def decoded(pieces: Iterable[bytes]) -> Iterator[str]:
    return codecs.iterdecode(pieces, "utf-8", errors="replace")


def write_output(pieces: Iterable[bytes], err: bool = False) -> None:
    """Prints what a job wrote: unchanged, except that a terminal gets nothing that it would act on."""
    if (sys.stderr if err else sys.stdout).isatty():
        for text in decoded(pieces):
            click.echo("".join(each if each in "\n\r\t" else plain(each) for each in text), nl=False, err=err)
    else:
        for piece in pieces:
            click.echo(piece, nl=False, err=err)


def warn(warning: Fault) -> None:
    place = ":".join(str(part) for part in (warning.file, warning.line) if part is not None)
    rest = Fault(element=warning.element, cause=warning.cause, mend=warning.mend)
    tell(f"{place}: warning: {rest}" if place else f"warning: {rest}")


def report_error(error: JsdlError | TimeoutError) -> int:
    if isinstance(error, Refused):
        for fault in error.faults:
            tell(fault if fault.file else f"jsdl: {fault}")
    else:
        tell(f"jsdl: {error}")
    for note in getattr(error, "__notes__", ()):
        tell(f"jsdl: {note}")
    return REFUSED if isinstance(error, Refused) else UNKNOWN


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"warning: {record.getMessage()}")


class Command(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        logger, handler = logging.getLogger("jsdl_lrms"), _Warnings(logging.WARNING)
        logger.addHandler(handler)
        try:
            return super().invoke(ctx)
        except (JsdlError, TimeoutError) as error:
            ctx.exit(report_error(error))
        except KeyboardInterrupt:
            tell("jsdl: interrupted; jobs that were submitted go on, and `jsdl list` shows them")
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            # Or Python would fail once more, flushing at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(_PIPE_CLOSED)
        finally:
            logger.removeHandler(handler)
