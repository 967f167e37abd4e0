import time

import pytest

from .support import Scripted


@pytest.fixture
def scheduler(tmp_path):
    return Scripted(tmp_path)


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.append(now.pop() + seconds))
    return lambda: now[0]
