"""Keeps members from writing each other's files."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..model.job import InFileSystem, Text
from ..model.plan import Plan
from .grouping import Values
from .stand_ins import restored


@dataclass(frozen=True)
class Written:
    """A place that a member writes to."""

    element: str
    path: str
    # Only a file inside the working directory can be moved to a subfolder.
    place: Literal["inside", "outside", "target"]


def shared_places(values: Values, groups: Iterable[tuple[Plan, Sequence[int]]]) -> list[Written]:
    """For each element and kind of place, the first that two members have in common."""
    seen, shared = set[int](), dict[tuple[str, str], Written]()
    for plan, members in groups:
        places = list(_written(plan))
        for member in members if places else ():
            own = values[member]
            paths = [restored(each.path, own) for each in places]
            for each, path in zip(places, paths, strict=True):
                if hash(path) in seen and (each.element, each.place) not in shared:
                    shared[each.element, each.place] = replace(each, path=path)
            seen.update(map(hash, paths))
    return list(shared.values())


def is_staged(plan: Plan, name: str) -> bool:
    fetched = (each.name for each in plan.transfers if each.source and not each.file_system)
    return not _leads_up(name) and any(each in (".", name) or name.startswith(f"{each}/") for each in fetched)


def in_subfolder(plan: Plan, templates: Sequence[str]) -> tuple[Plan, str | None]:
    """The plan as seen from one level down, and a bare Executable that may lie one level up."""

    def stays(path: str) -> bool:
        name = posixpath.normpath(path)
        return not (path.startswith("/") or name in templates or is_staged(plan, name))

    def read(path: Text | None) -> Text | None:
        return f"../{path}" if isinstance(path, str) and stays(path) else path

    def written(path: Text | None) -> Text | None:
        return f"../{path}" if isinstance(path, str) and _leads_up(path) else path

    command, program = plan.command, plan.command.executable
    bare = program if isinstance(program, str) and "/" not in program else None
    moved = replace(
        command,
        executable=bare or read(program) or program,
        input=read(command.input),
        output=written(command.output),
        error=written(command.error),
    )
    return replace(plan, command=moved), bare if bare and stays(bare) else None


def _written(plan: Plan) -> Iterator[Written]:
    command = plan.command

    def file(element: str, path: Text) -> Written:
        inside = isinstance(path, str) and not path.startswith("/") and not _leads_up(path)
        whole = (
            posixpath.join(_spelled(command.directory or ""), path)
            if isinstance(path, str)
            else _spelled(path)
        )
        return Written(element, posixpath.normpath(whole), "inside" if inside else "outside")

    for element, path in (("Output", command.output), ("Error", command.error)):
        if path and not (
            isinstance(path, str) and path.startswith("/dev/") and not path.startswith("/dev/shm/")
        ):
            yield file(element, path)
    for each in plan.transfers:
        if not each.file_system:
            yield file("FileName", each.name)
        # Members may share a file in a file system that they only fetch, as a cache.
        elif each.target or each.delete or each.flag == "append":
            yield file("FileName", InFileSystem(each.file_system, each.name))
        if each.target and each.target.method != "stay" and (each.source or each.flag != "append"):
            yield Written("Target", each.target.address, "target")


def _leads_up(path: str) -> bool:
    return posixpath.normpath(path).partition("/")[0] == ".."


def _spelled(path: Text) -> str:
    return path if isinstance(path, str) else f"{path.file_system}:/{path.path}"
