"""Swept documents, and what their members did."""

import json
import os
from xml.sax.saxutils import escape

from ...support import document, posix

_NAMESPACES = (
    'xmlns:s="http://schemas.ogf.org/jsdl/2009/03/sweep" '
    'xmlns:f="http://schemas.ogf.org/jsdl/2009/03/sweep/functions" '
    'xmlns:fs="http://schemas.ogf.org/jsdl/2009/03/file-sweep"'
)
_BINDING = '<s:NamespaceBinding prefix="p" ns="http://schemas.ggf.org/jsdl/2005/11/jsdl-posix"/>'


def swept(plain, *sweeps):
    """The Sweep elements start on line 6, one a line."""
    opened = plain.replace("<JobDefinition ", f"<JobDefinition {_NAMESPACES} ")
    return opened.replace("</JobDefinition>", "\n" + "\n".join(sweeps) + "</JobDefinition>")


def sweep(*parts):
    return f"<s:Sweep>{''.join(parts)}</s:Sweep>"


def assign(function, *matches):
    nodes = (f"<s:DocumentNode>{_BINDING}<s:Match>{match}</s:Match></s:DocumentNode>" for match in matches)
    return f"<s:Assignment>{''.join(nodes)}{function}</s:Assignment>"


def fill(function, file, token, default=""):
    template = f"<fs:TemplateFile><FileName>{file}</FileName></fs:TemplateFile>"
    parameter = f'<fs:FileSweep>{template}<fs:FileToken value="{token}" {default}/></fs:FileSweep>'
    return f"<s:Assignment>{parameter}{function}</s:Assignment>"


def values(*texts):
    return f"<f:Values>{''.join(f'<f:Value>{escape(str(text))}</f:Value>' for text in texts)}</f:Values>"


def loop(start, end, step=1, *exceptions, kind="Integer"):
    inside = "".join(f"<f:Exception>{each}</f:Exception>" for each in exceptions)
    return f'<f:Loop{kind} start="{start}" end="{end}" step="{step}">{inside}</f:Loop{kind}>'


def arguments(*texts):
    return "".join(f"<posix:Argument>{escape(text)}</posix:Argument>" for text in texts)


def shell(code, more="", **sections):
    """A line of bash, whose $0 is the Argument that ZERO picks."""
    return document(posix(arguments("-c", code, "X") + more, "bash"), **sections)


ZERO = "//p:Argument[3]"


def counting(code, count, **sections):
    return swept(shell(code, **sections), sweep(assign(loop(0, count - 1), ZERO)))


def statuses(user, *argv, **options):
    return [
        json.loads(line) for line in user.jsdl(*argv, "--json", expect=None, **options).stdout.splitlines()
    ]


def states(user, id):
    return [status["state"] for status in statuses(user, "status", id)]


CPUS = len(os.sched_getaffinity(0))
