"""Dependencies as a list of the form `afterok:1:2,afterany:3`."""

from collections.abc import Iterable

from ..model.tracking import Dependency


def dependency_list(dependencies: Iterable[Dependency]) -> str:
    ids: dict[str, list[str]] = {}
    for each in dependencies:
        ids.setdefault(each.kind, []).append(each.native.id)
    return ",".join(":".join([kind, *own]) for kind, own in ids.items())
