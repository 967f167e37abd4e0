"""A `cached_property` for values that may be long in coming."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class cached(Generic[T]):
    """Python 3.11's holds one lock for all instances, so one silent scheduler would stop every thread."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, _: type) -> T:
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
