import sys

from jsdl_lrms import Client

from ...docs.pages import example
from .support import app


def test_the_program_runs(user):
    printed = user.run(sys.executable, "-c", example("docs/guides/portal.md", "asyncio.run")).stdout
    assert printed.endswith("finished\nb'a\\nb\\n'\n")


def test_the_profile_is_read(profile):
    client = Client(site=profile(example("docs/guides/portal.md", "[untrusted]"), "slurm"))
    assert "--time=0-04:00:00" in client.script(app(name="solver"))
