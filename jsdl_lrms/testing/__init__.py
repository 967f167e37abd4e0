"""Help for testing against a real scheduler."""

from jsdl_lrms.testing.sandbox.errors import SandboxError
from jsdl_lrms.testing.sandbox.lifecycle import Sandbox

__all__ = ["Sandbox", "SandboxError"]
