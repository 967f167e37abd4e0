"""Lets a frozen class take lists."""


def freeze_lists(model: object, *names: str) -> None:
    for name in names:
        items = getattr(model, name)
        if isinstance(items, str | bytes):
            raise TypeError(f"{name} takes a list, not one string: write [{items!r}]")
        object.__setattr__(model, name, tuple(items))
