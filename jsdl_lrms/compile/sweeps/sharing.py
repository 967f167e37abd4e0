"""What changes for members that run in subfolders, to keep their files apart."""

import posixpath
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from ...frozen import replace
from ...model.job import Text
from ...model.placeholders import restored
from ...model.plan import Plan

# A longer word is no name of a file.
_LONGEST_PATH = 200


def is_inside(path: Text) -> bool:
    return isinstance(path, str) and not path.startswith("/") and not _leads_up(path)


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


def unfilled_templates(plan: Plan, templates: Sequence[str]) -> Iterator[tuple[str, Text, str]]:
    """Each element that seems to name a template but misses the member's copy; its path; the template."""
    command = plan.command
    named = [("Executable", command.executable), ("Input", command.input)]
    named += [("Argument", each) for each in command.arguments]
    named += [("Argument", each.partition("=")[2]) for each in command.arguments if isinstance(each, str)]
    named += [("Environment", each) for each in command.environment.values()]
    for element, path in named:
        if path and not is_inside(path):
            whole = posixpath.normpath(f"/{path if isinstance(path, str) else path.path}")
            yield from ((element, path, each) for each in templates if whole.endswith(f"/{each}"))


def paths_in_arguments(plan: Plan, values: Sequence[str], templates: Sequence[str]) -> Iterator[str]:
    """The words of a member's arguments that, as paths, would name nothing in its subfolder at its start."""
    own = [plan.command.output, plan.command.error, *templates]
    own += (each.name for each in plan.transfers if not each.file_system)
    names = {posixpath.normpath(restored(each, values)) for each in own if isinstance(each, str)}
    folders = {str(folder) for name in names for folder in PurePosixPath(name).parents}
    for argument in plan.command.arguments:
        text = restored(argument, values) if isinstance(argument, str) else ""
        # As in --input=data.
        for word in dict.fromkeys((text, text.partition("=")[2])):
            path = PurePosixPath(posixpath.normpath(word))
            if path.parts and len(word) < _LONGEST_PATH and is_inside(word) and "\n" not in word:
                is_own = str(path) in folders or not names.isdisjoint(map(str, (path, *path.parents)))
                yield from [] if is_own else [word]


def _leads_up(path: str) -> bool:
    return posixpath.normpath(path).partition("/")[0] == ".."
