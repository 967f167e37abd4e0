"""The base of the values that are made by the dozen for each job. Those that users see are dataclasses."""

import dataclasses
from typing import TYPE_CHECKING, dataclass_transform

import msgspec
from msgspec import field

__all__ = ["Frozen", "field", "replace"]


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Frozen(msgspec.Struct, frozen=True, omit_defaults=True):
    """Like a frozen dataclass, at a tenth of the cost. A `cached` property needs `dict=True`."""


if TYPE_CHECKING:
    # mypy checks the fields only in a call of this one.
    from dataclasses import replace
else:

    def replace(value, /, **changes):
        """Returns a copy of a `Frozen` or of a dataclass, with these fields changed."""
        if isinstance(value, Frozen):
            return msgspec.structs.replace(value, **changes)
        return dataclasses.replace(value, **changes)
