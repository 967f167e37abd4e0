"""Finds the files and Targets that members have in common. Of paths it keeps only hashes, to stay small."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from ...model.job import InFileSystem, Text
from ...model.log_names import symbols
from ...model.placeholders import restored
from ...model.plan import End, Plan
from ..paths import Target, streams_of, targets_of, whole_path
from .grouping import Values
from .sharing import is_inside

T = TypeVar("T")
Groups = Sequence[tuple[Plan, Sequence[int]]]


@dataclass(frozen=True)
class Written:
    """A file or directory that a member writes."""

    element: str
    path: str
    # Only what is inside the working directory can be moved to a subfolder.
    inside: bool
    # Where it is only fetched: members that fetch the same may share it, as a cache.
    source: str = ""


def shared_file(values: Values, groups: Groups, start: str, *, inside: bool) -> Written | None:
    """The first that is, holds or lies in another member's. `start` is where the sweep is submitted.

    Without `inside`, those are left out that subfolders would keep apart.
    """
    sources, folders = dict[int, int](), set[int]()

    def written(plan: Plan) -> list[Written]:
        return [each for each in _written(plan, start) if inside or not each.inside]

    for files, own in _by_member(values, groups, written):
        paths = [restored(each.path, own) for each in files]
        fetched = [hash(restored(each.source, own)) if each.source else 0 for each in files]
        claims = list(zip(map(hash, paths), fetched, strict=True))
        caches = {key for key, source in claims if source and sources.get(key) == source}
        above = [set(map(hash, _folders_above(path))) for path in paths]
        for file, path, (key, source), parents in zip(files, paths, claims, above, strict=True):
            if source and sources.get(key) == source:
                continue
            if key in sources or key in folders or any(each in sources for each in parents - caches):
                return replace(file, path=path)
        sources.update(claims)
        folders.update(*above)
    return None


def share_a_target(values: Values, groups: Groups) -> bool:
    """Whether one member would replace another's file at a Target, or find it in the way."""
    return _meet(values, groups, lambda plan: list(targets_of(plan)))


def share_a_target_folder(values: Values, groups: Groups) -> bool:
    """Whether members send to one Target that ends in a slash, where directories of any name are merged."""
    return _meet(values, groups, lambda plan: [replace(it, name="") for it in targets_of(plan) if it.name])


def _meet(values: Values, groups: Groups, targets_in: Callable[[Plan], list[Target]]) -> bool:
    seen = dict[int, Target]()
    for targets, own in _by_member(values, groups, targets_in):
        keys = [hash((posixpath.normpath(each.place(own)), each.query)) for each in targets]
        for key, target in zip(keys, targets, strict=True):
            if (other := seen.get(key)) and not target.flag == other.flag == "append":
                return True
        seen.update(zip(keys, targets, strict=True))
    return False


def _by_member(
    values: Values, groups: Groups, places: Callable[[Plan], list[T]]
) -> Iterator[tuple[list[T], list[str]]]:
    for plan, members in groups:
        if found := places(plan):
            yield from ((found, values[member]) for member in members)


def _written(plan: Plan, start: str) -> Iterator[Written]:
    def file(element: str, path: Text, source: str = "") -> Written:
        return Written(element, whole_path(plan, path, start), is_inside(path), source)

    for element, path, is_pattern in streams_of(plan):
        if not (is_pattern and symbols(str(path)) & {"j", "a"}):
            yield file(element, path)
    for each in plan.transfers:
        if not each.file_system:
            yield file("FileName", each.name)
        elif each.target or each.delete or each.flag == "append":
            yield file("FileName", InFileSystem(each.file_system, each.name))
        elif each.source:
            yield file("FileName", InFileSystem(each.file_system, each.name), _origin(each.source, plan))


def _origin(source: End, plan: Plan) -> str:
    """Equal for two sources only if they give the same file. It is never shown."""
    names = (source.address, source.credential)
    uploads = tuple((each.path, each.content) for each in plan.uploads if each.name in names)
    return f"{hash(uploads)} {source.address}"


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
