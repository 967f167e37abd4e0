"""Back ends and launchers, found through entry points and loaded only when asked for."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pkgutil import resolve_name
from typing import TypeVar

from .backends import BUILT_IN
from .backends.base import Backend
from .model.errors import Refused, refusal
from .model.launcher import Launcher

T = TypeVar("T")
_OURS = "jsdl_lrms."


class Plugins(Mapping[str, T]):
    """By name in lower case. One that fails to load is refused, and spoils no other."""

    def __init__(self, group: str, is_valid: Callable[[object], bool], known: Mapping[str, str]) -> None:
        self._group, self._is_valid, self._known = group, is_valid, known

    @cached_property
    def _entries(self) -> dict[str, str]:
        from importlib.metadata import entry_points

        # Ours come last and so prevail: no package takes over the name that stored jobs go by.
        entries = sorted(entry_points(group=self._group), key=lambda entry: entry.value.startswith(_OURS))
        return {entry.name.lower(): entry.value for entry in entries}

    def __getitem__(self, name: str) -> T:
        place = self._known.get(name) or self._entries[name]
        try:
            # An entry point may end in [extras].
            plugin: T = resolve_name(place.partition("[")[0].replace(" ", ""))
        except (Exception, SystemExit) as error:
            raise refusal(f"the plugin {name} ({place}) cannot be loaded: {error!r}") from error
        if not self._is_valid(plugin):
            raise refusal(f"the plugin {name} ({place}) is not a whole one for {self._group}")
        return plugin

    def loadable(self, only: str | None = None) -> Iterator[tuple[str, T]]:
        """Yield those that can be loaded, with their names, ours first. Each is loaded in its turn."""
        others = (name for name in self if name not in self._known)
        for name in [only] if only else chain(self._known, others):
            with suppress(Refused, KeyError):
                yield name, self[name]

    def __contains__(self, name: object) -> bool:
        return name in self._known or name in self._entries

    def __iter__(self) -> Iterator[str]:
        yield from self._entries

    def __len__(self) -> int:
        return len(self._entries)


class _Launchers(Plugins[Launcher]):
    def __getitem__(self, name: str) -> Launcher:
        try:
            return super().__getitem__(name)
        except Refused as broken:
            return Launcher(unavailable=str(broken))


def backends() -> Plugins[type[Backend]]:
    return Plugins("jsdl_lrms.backends", _is_whole_backend, BUILT_IN)


def launchers() -> Mapping[str, Launcher]:
    return _Launchers("jsdl_lrms.launchers", lambda plugin: isinstance(plugin, Launcher), {})


def _is_whole_backend(plugin: object) -> bool:
    return (
        isinstance(plugin, type)
        and issubclass(plugin, Backend)
        and not inspect.isabstract(plugin)
        and all(hasattr(plugin, name) for name in ("capabilities", "templates"))
    )
