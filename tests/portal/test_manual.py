import re
import sys
from dataclasses import fields

from jsdl_lrms import Client
from jsdl_lrms.model.site import Untrusted

from ..docs.pages import example
from ..support import PROJECT
from .support import app


def test_the_program_runs(user):
    printed = user.run(sys.executable, "-c", example("docs/guides/portal.md", "asyncio.run")).stdout
    assert printed.endswith("finished\nb'a\\nb\\n'\n")


def test_the_profile_is_read(profile):
    client = Client(site=profile(example("docs/guides/portal.md", "[untrusted]"), "slurm"))
    assert "--time=0-04:00:00" in client.script(app(name="solver"))


def test_it_lists_exactly_the_settings():
    table = (PROJECT / "docs/guides/portal.md").read_text().split("| Setting |")[1].split("\n\n")[0]
    assert set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) == {each.name for each in fields(Untrusted)}
