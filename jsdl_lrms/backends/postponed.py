"""What a back end raises when the queue has no room."""

from ..model.errors import OutcomeUnknown, TryLater


class TooManyJobs(TryLater):
    """The caller would be over a limit on its queued jobs. Fewer jobs may be taken."""


class Postponed(OutcomeUnknown):
    """The queue was full, and the command was stopped as it kept trying. Its last try may have got in."""
