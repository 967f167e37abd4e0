import pytest


@pytest.fixture
def nowhere(monkeypatch, tmp_path):
    """No scheduler's commands can be found, so a plan that would ask one goes on at once."""
    monkeypatch.setenv("PATH", str(tmp_path))
