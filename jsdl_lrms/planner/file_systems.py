"""Where the file systems that a document names are."""

import re
from collections.abc import Iterable

from ..frozen import replace
from ..model.job import FileSystem, InFileSystem, Job, Text
from ..model.plan import Mount
from ..model.ranges import as_range
from ..model.report import Fate
from ..model.site import Site
from .demand import least_amount
from .notes import Notes, size
from .terms import amount_counts

_WELL_KNOWN = {
    "HOME": Mount(name="HOME", variable="HOME"),
    "ROOT": Mount(name="ROOT", path="/"),
    "TMP": Mount(name="TMP", variable="TMPDIR", fallback="/tmp"),
}
_UNDER_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)\}?(.*)", re.ASCII | re.DOTALL)


def decide_mounts(
    job: Job, texts: Iterable[tuple[str, str | None, Text | None]], site: Site, notes: Notes
) -> tuple[Mount, ...]:
    """`texts` are the values that may refer to a file system, each with its element and `of`."""
    mounts = {each.name: _declared(each, site, notes) for each in job.resources.file_systems}
    for element, of, text in texts:
        if isinstance(text, InFileSystem):
            name = text.file_system
            mounts[name] = mounts.get(name) or _known(name, site)
            if not mounts[name]:
                mend = "declare a FileSystem with its MountPoint, or add it to the site profile"
                notes.refuse(element, f"the place of the file system {name} is not known", mend, of)
    return tuple(mount for mount in mounts.values() if mount)


def _known(name: str, site: Site) -> Mount | None:
    if name not in site.file_systems:
        return _WELL_KNOWN.get(name)
    place = site.file_systems[name].mount_point
    if under := _UNDER_VARIABLE.fullmatch(place):
        return Mount(name=name, variable=under[1], path=under[2])
    return Mount(name=name, path=place)


def _declared(declared: FileSystem, site: Site, notes: Notes) -> Mount | None:
    name = declared.name
    mount = Mount(name=name, path=declared.mount_point) if declared.mount_point else _known(name, site)
    _note_type(declared, site, notes)
    if mount is None:
        notes.unchecked("FileSystem", f"the site does not say where {name} is", "give its MountPoint", name)
        if declared.disk_space is not None:
            notes.unchecked("DiskSpace", f"the site does not say where {name} is", of=name)
        return None
    for element in ("FileSystem", "MountPoint"):
        notes.add(element, Fate.SCRIPT, "must be a directory on the first node when the job starts", name)
    if declared.mount_point in (".", "./"):
        notes.add("MountPoint", Fate.ADJUSTED, "is the working directory", name)
    elif declared.mount_point and not declared.mount_point.startswith("/"):
        notes.refuse("MountPoint", f"{declared.mount_point} is not an absolute path", "write it from /", name)
    if declared.disk_space is None:
        return mount
    if not (allowed := amount_counts(as_range(declared.disk_space))):
        notes.refuse("DiskSpace", f"{declared.disk_space} is not an amount that a disk can have", of=name)
        return mount
    notes.add(
        "DiskSpace", Fate.SCRIPT, f"{size(least_amount(allowed))} must be free when the job starts", name
    )
    return replace(mount, free_bytes=least_amount(allowed))


def _note_type(declared: FileSystem, site: Site, notes: Notes) -> None:
    name = declared.name
    fact = site.file_systems[name].type if name in site.file_systems else None
    if declared.type and not fact:
        notes.unchecked("FileSystemType", f"the site does not say what type {name} is", of=name)
    elif declared.type and declared.type != fact:
        notes.refuse("FileSystemType", f"the site's {name} is {fact}, not {declared.type}", of=name)
    else:
        notes.add("FileSystemType", Fate.SITE, f"the site's {name} is {fact}", name)
