import pytest
from click.testing import CliRunner

from jsdl_lrms.cli.main import jsdl as command


@pytest.fixture
def profile(tmp_path):
    """Saves a profile: by path, or under a name in the `user`'s or the `system`'s folder."""

    def save(text, name="site", owner=None):
        config = {"user": "config", "system": "system-config"}
        path = tmp_path / (f"{config[owner]}/jsdl-lrms/sites" if owner else "") / f"{name}.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    return save


@pytest.fixture
def jsdl(tmp_path, monkeypatch):
    """The command, in this process."""
    monkeypatch.chdir(tmp_path)

    def run(*argv, expect=0):
        result = CliRunner().invoke(command, list(map(str, argv)), catch_exceptions=False)
        assert result.exit_code == expect, result.output
        return result

    return run


@pytest.fixture
def on_sandbox(sandbox, monkeypatch):
    """This process's own commands reach the sandbox."""
    for name, value in sandbox.environment.items():
        monkeypatch.setenv(name, value)
