"""What every back end must do, as pytest tests. docs/contributing/backends.md says how to run them."""

import pytest

pytest.register_assert_rewrite(f"{__name__}.suite")

from .suite import Contract  # noqa: E402

__all__ = ["Contract"]
