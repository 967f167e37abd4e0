"""Finds the files and Targets that members have in common. Of paths it keeps only hashes, to stay small."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ...frozen import replace
from ...model.log_names import symbols
from ...model.placeholders import restored
from ...model.plan import Plan
from ..paths import targets_of, whole_path
from ..sharing_rule import NamedFile, may_share, named_files, sharing_of, target_sharing
from ..uploads import UploadDigests
from .grouping import Values
from .sharing import is_inside

T = TypeVar("T")
Groups = Sequence[tuple[Plan, Sequence[int]]]


def shared_file(values: Values, groups: Groups, start: str, *, inside: bool) -> NamedFile | None:
    """The first that is, holds or lies in another member's. `start` is where the sweep is submitted.

    Without `inside`, those are left out that subfolders would keep apart.
    """
    used, folders, uploads = dict[int, str](), set[int](), UploadDigests()

    def named(plan: Plan) -> Iterator[tuple[NamedFile, str, str]]:
        for each in named_files(plan):
            is_movable = is_inside(each.path)
            if (inside or not is_movable) and not (each.is_pattern and symbols(str(each.path)) & {"j", "a"}):
                # Members share only a cache, and none where a subfolder can give each its own file.
                is_shared = each.is_cache and not is_movable
                yield (
                    each,
                    whole_path(plan, each.path, start),
                    sharing_of(each, plan, uploads) if is_shared else "",
                )

    for files, own in _by_member(values, groups, named):
        paths = [restored(path, own) for _, path, _ in files]
        uses = [(hash(path), restored(each[2], own)) for path, each in zip(paths, files, strict=True)]
        caches = {key for key, sharing in uses if may_share(sharing, used.get(key, ""))}
        above = [set(map(hash, _folders_above(path))) for path in paths]
        for (file, *_), path, (key, sharing), parents in zip(files, paths, uses, above, strict=True):
            if may_share(sharing, used.get(key, "")):
                continue
            if key in used or key in folders or any(each in used for each in parents - caches):
                return replace(file, path=path)
        used.update(uses)
        folders.update(*above)
    return None


def share_a_target(values: Values, groups: Groups) -> bool:
    """Whether one member would replace another's file at a Target, or find it in the way."""
    used = dict[int, str]()
    for targets, own in _by_member(values, groups, targets_of):
        keys = [hash((posixpath.normpath(each.place(own)), each.query)) for each in targets]
        # With dontOverwrite, all members but one would fail.
        sharings = ["" if each.flag == "dontOverwrite" else target_sharing(each) for each in targets]
        uses = list(zip(keys, sharings, strict=True))
        if any(key in used and not may_share(sharing, used[key]) for key, sharing in uses):
            return True
        used.update(uses)
    return False


def _by_member(
    values: Values, groups: Groups, places: Callable[[Plan], Iterator[T]]
) -> Iterator[tuple[list[T], list[str]]]:
    for plan, members in groups:
        if found := list(places(plan)):
            yield from ((found, values[member]) for member in members)


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
