"""The manual's pages, and their examples. test_pages.py fails for an example that no test asks for."""

import re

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
