"""Lets a frozen class take lists."""

from collections.abc import Iterable


def freeze_lists(model: object, *names: str) -> None:
    for name in names:
        if type(items := getattr(model, name)) is tuple:
            continue
        if isinstance(items, (str, bytes)):
            raise TypeError(f"{name} takes a list, not one string: write [{items!r}]")
        if not isinstance(items, (list, Iterable)):
            raise TypeError(f"{name} takes a list, not {type(items).__name__}")
        object.__setattr__(model, name, tuple(items))
