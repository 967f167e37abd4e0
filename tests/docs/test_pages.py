"""The pages as text: their links, their lists, and that no example goes untested."""

import ast
import pkgutil
import re
from datetime import UTC, datetime

import click
import pytest

from docgen.commands import contexts
from jsdl_lrms import State, Status

from ..support import PROJECT
from .pages import FENCED, PAGES, example, text


def prose(page):
    return FENCED.sub("", text(page))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def asked_for():
    """The page and the words of every call of example() in the tests."""
    sources = [
        source for file in PROJECT.glob("tests/**/*.py") if "pages import" in (source := file.read_text())
    ]
    return [
        (node.args[0].value, node.args[1].value)
        for source in sources
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) == "example"
        and all(isinstance(argument, ast.Constant) for argument in node.args[:2])
    ]


@pytest.mark.parametrize("page", PAGES)
def test_every_example_has_a_test(page, asked_for):
    tested = {example(page, words) for there, words in asked_for if there == page}
    untested = [block for block in FENCED.findall(text(page)) if block not in tested]
    assert untested == [], f'check each in a test, which gets it by example("{page}", "some of its words")'


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = (PROJECT / page).parent / file if file else PROJECT / page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(link)] == []


def test_every_json_field_is_documented():
    section = text("docs/reference/api.md").partition("### Status\n")[2].partition("###")[0]
    fields = Status(id="a", submission="a", state=State.PENDING, submitted=datetime.now(UTC)).as_dict()
    assert [name for name in fields if f"`{name}`" not in section] == []


def test_the_benchmarks_that_are_named_exist():
    named = {name for page in PAGES for name in re.findall(r"python -m benchmarks\.(\w+)", text(page))}
    there = {module.name for module in pkgutil.iter_modules([str(PROJECT / "benchmarks")])}
    assert named
    assert [name for name in named if name not in there] == []


def test_every_option_has_help_and_no_summary_is_cut_short():
    for command in (context.command for context in contexts()):
        options = [option for option in command.params if isinstance(option, click.Option)]
        assert [option.name for option in options if not option.help] == [], command.name
        assert (
            "..." not in command.get_help(click.Context(command, terminal_width=78)).partition("Commands:")[2]
        )


def test_the_architecture_names_the_packages_that_there_are():
    package = PROJECT / "jsdl_lrms"
    found = [*package.glob("*/__init__.py"), *package.glob("client/*/__init__.py")]
    there = {f"{path.parent.relative_to(package)}/" for path in found} | {"templates/"}
    assert (
        set(re.findall(r"`([\w/]+/)`", text("docs/contributing/architecture.md"))) - {"jsdl_lrms/"} == there
    )
