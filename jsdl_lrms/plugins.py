"""Back ends and launchers, found through entry points and loaded only when asked for."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import TypeVar

from .backends.base import Backend
from .model.errors import Refused, refusal
from .model.launcher import Launcher

T = TypeVar("T")
_OURS = "jsdl_lrms."


class Plugins(Mapping[str, T]):
    """By name in lower case. One that fails to load is refused, and spoils no other."""

    def __init__(self, group: str, is_valid: Callable[[object], bool]) -> None:
        self._group, self._is_valid = group, is_valid

    @cached_property
    def _entries(self) -> dict[str, EntryPoint]:
        # Ours come last and so prevail: no package takes over the name that stored jobs go by.
        entries = sorted(entry_points(group=self._group), key=lambda entry: entry.value.startswith(_OURS))
        return {entry.name.lower(): entry for entry in entries}

    def __getitem__(self, name: str) -> T:
        entry = self._entries[name]
        try:
            plugin: T = entry.load()
        except (Exception, SystemExit) as error:
            raise refusal(f"the plugin {name} ({entry.value}) cannot be loaded: {error!r}") from error
        if not self._is_valid(plugin):
            raise refusal(f"the plugin {name} ({entry.value}) is not a whole one for {self._group}")
        return plugin

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


class _Launchers(Plugins[Launcher]):
    def __getitem__(self, name: str) -> Launcher:
        try:
            return super().__getitem__(name)
        except Refused as broken:
            return Launcher(unavailable=str(broken))


def backends() -> Mapping[str, type[Backend]]:
    return Plugins("jsdl_lrms.backends", _is_whole_backend)


def launchers() -> Mapping[str, Launcher]:
    return _Launchers("jsdl_lrms.launchers", lambda plugin: isinstance(plugin, Launcher))


def _is_whole_backend(plugin: object) -> bool:
    return (
        isinstance(plugin, type)
        and issubclass(plugin, Backend)
        and not inspect.isabstract(plugin)
        and all(hasattr(plugin, name) for name in ("capabilities", "templates"))
    )
