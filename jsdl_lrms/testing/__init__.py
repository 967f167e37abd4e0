"""Help for testing: a real scheduler to throw away, and a fake one."""

from importlib import import_module
from typing import TYPE_CHECKING

from .sandbox.errors import SandboxError
from .sandbox.lifecycle import Sandbox
from .sandbox.presets import Preset

if TYPE_CHECKING:
    from .fake.cluster import FakeCluster, FakeJob
    from .scratch import Scratch
else:
    _HEAVY = {"FakeCluster": ".fake.cluster", "FakeJob": ".fake.cluster", "Scratch": ".scratch"}

    def __getattr__(name):
        if name not in _HEAVY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HEAVY[name], __name__), name)


__all__ = ["FakeCluster", "FakeJob", "Preset", "Sandbox", "SandboxError", "Scratch"]
