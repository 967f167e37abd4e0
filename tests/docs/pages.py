"""The manual's pages, and their examples. test_pages.py fails for an example that no test asks for."""

import re
from collections import Counter

from ..support import PROJECT

PAGES = [
    "README.md",
    "CONTRIBUTING.md",
    *sorted(str(page.relative_to(PROJECT)) for page in PROJECT.glob("docs/**/*.md")),
]
FENCED = re.compile(r"^ *```[^\n]*\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def text(page):
    return (PROJECT / page).read_text()


def example(page, words, instead=None):
    """The page's one example that has these words, with the test's own hosts and paths for made-up ones."""
    found = [block for block in FENCED.findall(text(page)) if words in block]
    assert len(found) == 1, f"{page} has {len(found)} examples with {words!r}"
    (block,) = found
    for made_up, real in (instead or {}).items():
        assert made_up in block, f"the example of {page} no longer has {made_up!r}"
        block = block.replace(made_up, str(real))
    return block


def typed(user, commands, **options):
    """What the commands print. Each must succeed."""
    return user.run("bash", "-e", "-o", "pipefail", "-c", commands, **options).stdout


def replay(user, session):
    """Types a session's `$` lines into one shell. Each must print the lines under it, among others."""
    steps = [step.splitlines() for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]]
    script = "".join(f"{{ {command}; }} 2>&1; printf '\\0'\n" for command, *_ in steps)
    outputs = user.run("bash", "-c", script).stdout.split("\0")[:-1]
    for (command, *shown), printed in zip(steps, outputs, strict=True):
        missing = _alike(line for line in shown if line != "...") - _alike(printed.splitlines())
        assert not missing, f"{command} printed:\n{printed}"


def _alike(lines):
    """Counts the lines, without what differs from run to run: ids and the widths of columns."""
    return Counter(
        " ".join(
            re.sub(r"^[a-z0-9]{12}\b|(?<=[:>d] )[a-z0-9]{12}\b|(?<=  )\d+(?=(_\d+)?  )", "ID", line).split()
        )
        for line in lines
    )
