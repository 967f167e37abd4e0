import re
import shutil
import sys

import pytest

import jsdl_lrms
from jsdl_lrms import Client, Status

from ..support import PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (PROJECT / page).read_text(), re.DOTALL | re.MULTILINE)


def words_in_code(page):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", (PROJECT / page).read_text()))))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_every_public_name_and_json_field_is_documented():
    methods = {name for name in vars(Client) if not name.startswith("_")} - {"close"}
    assert {*jsdl_lrms.__all__, *methods} - words_in_code("docs/api.md") == set()
    assert {*Status.__dataclass_fields__, "bes_state"} - words_in_code("docs/commands.md") == set()


def test_the_readmes_commands_and_program_run(user, hello):
    shutil.copy(hello["openmpi"], user.home / "solver")
    commands = blocks("README.md", "sh")[1].splitlines()[1:-1]

    id = user.run("bash", "-ec", "\n".join(commands)).stdout.split()[-1]

    assert user.jsdl("logs", id).stdout.count(" of 8 on ") == 8
    assert user.run(sys.executable, "-c", blocks("README.md", "python")[0]).stdout == "finished None 0\n"


def test_the_api_example_runs(user, hello):
    shutil.copy(hello["mpich"], user.home / "hello")
    printed = user.run(sys.executable, "-c", blocks("docs/api.md", "python")[0]).stdout
    assert ("finished 4\n" in printed, printed.count(" of 4 on ")) == (True, 4)
