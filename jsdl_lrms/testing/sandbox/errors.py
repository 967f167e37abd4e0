"""What can go wrong with a sandbox."""


class SandboxError(Exception):
    """The sandbox could not do what was asked. The message says why."""


class Refused(SandboxError):
    """The call itself was wrong, and nothing was changed."""
