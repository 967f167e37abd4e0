"""Keeps compiled templates between runs, since compiling them takes longer than all the rest of a plan."""

from contextlib import suppress

import jinja2
from jinja2.bccache import Bucket


class _Cache(jinja2.FileSystemBytecodeCache):
    """Jinja keeps it in a temporary folder that only the user can enter, and checks each template's text."""

    def __init__(self, settings: bytes) -> None:
        super().__init__()
        self._compiler = f"{jinja2.__version__} {settings!r}"

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(self._compiler + source)

    def load_bytecode(self, bucket: Bucket) -> None:
        # A damaged file may raise anything, and the template is then compiled again.
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def template_cache(settings: bytes) -> jinja2.BytecodeCache | None:
    """Serves only what was compiled with the same `settings`. None where there is no safe place for it."""
    try:
        return _Cache(settings)
    except (OSError, RuntimeError):
        return None
