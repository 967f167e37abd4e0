"""A doubt that one look at the queue resolves."""

from ..model.errors import OutcomeUnknown


class Postponed(OutcomeUnknown):
    """The queue was full, and the command was stopped as it kept trying. Its last try may have got in."""
