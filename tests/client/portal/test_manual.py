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


def test_the_notifier_tells_an_ending_once(jsdl_fake, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code = example("docs/guides/portal.md", "saved.write_text")
    exec(code, {})
    jsdl_fake.finish_next()
    id = Client().submit(app(executable="solver")).id
    exec(code, {})
    exec(code, {})
    assert capsys.readouterr().out == f"{id} finished\n"
