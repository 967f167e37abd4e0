"""Migrates a submission from format 1, a folder of small files, to the one file of format 2."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from .. import files
from ..frozen import replace
from ..model.graph import Role
from ..model.status import Reason, Status
from ..model.tracking import NativeId
from .encoding import encoded, reading
from .lease import Lease
from .progress import Entry, Withdrawal
from .record import Key, Outside, Record, Unit

Json = dict[str, Any]
_ROLES = {"job": "main", "spare": "retry", "judge": "handler", "call": "start"}
_ID_LENGTH = 12


def record_id(holder: str) -> str:
    """In format 1, the key of a batch's member names that member."""
    return holder[:_ID_LENGTH]


def migrate(home: Path, id: str, path: Path) -> bytes | None:
    """Writes the submission's file at `path`, and returns its content; None if there is none."""
    folder = home / "submissions" / id
    with reading(folder):
        old = _read_folder(folder)
        if "intent" in old:
            record = _record(home, old["intent"])
            content = encoded(record) + encoded(_entry(old, record))
    # With no intent, another caller may just have migrated it.
    if "intent" in old and (folder / "intent.json").exists():
        files.create(path, content)
        files.flush(path, path.parent)
        files.unlink(folder / "intent.json")
        files.remove(folder)
    return files.read(path)


def _read_folder(folder: Path) -> dict[str, Json]:
    contents = {}
    # Another caller may migrate it meanwhile, and then removes the folder.
    with files.reaching(folder), suppress(FileNotFoundError):
        contents = {path: files.read(path) for path in folder.rglob("*.json")}
    # An attempt that is over has an empty file.
    return {
        str(path.relative_to(folder).with_suffix("")): json.loads(content or "{}")
        for path, content in contents.items()
        if content is not None
    }


def _record(home: Path, intent: Json) -> Record:
    id, flow, jobs, arrays = intent["id"], intent.get("flow"), intent["jobs"], intent.get("arrays", [])
    first = [*jobs, *(array["job"] for array in arrays)][0]
    folder = first["folder"] if first["id"] == id else first["folder"].rpartition("/")[0]
    nodes = flow["nodes"] if flow else _chain(first) if jobs else []
    fields: Json = {name: intent[name] for name in ("id", "access", "scope") if name in intent}
    fields |= {"created": first["created"], "folder": folder, "is_batch": first.get("batched", False)}
    fields["units"] = [*(_unit(id, folder, node, jobs) for node in nodes), *(_array(id, it) for it in arrays)]
    fields["atomic"] = bool(flow) or len(nodes) > 1 or any(array.get("keys") for array in arrays)
    if flow and flow["order"]:
        fields["outline"] = flow | {"names": [job["name"] or "" for job in jobs]}
    record = msgspec.convert(fields, Record)
    outside = {name: _outside(home, name) for name in (flow or {}).get("outside", ())}
    return replace(record, keys=tuple(_keys(home, intent, record)), outside=outside)


def _chain(job: Json) -> list[Json]:
    """The nodes of a job that is in no flow: itself, and its transfer jobs."""
    sides = job.get("transfer_jobs", "").split()
    nodes: list[Json] = [
        {"key": "e0in", "role": "in"},
        {"key": "e0", "role": "job", "needs": ["e0in"] if "in" in sides else []},
        {"key": "e0out", "role": "out", "follows": ["e0"]},
    ]
    return [node | {"job": 0} for node in nodes if node["role"] in ("job", *sides)]


def _unit(id: str, folder: str, node: Json, jobs: list[Json]) -> Json:
    role, stage = node["role"], node["job"]
    unit = node | {"role": _ROLES.get(role, role), "stage": stage or 0, "job": None}
    unit["main"] = None if stage is None else f"e{stage}"
    job = jobs[stage or 0]
    tag = job["id"].replace(".", "e")
    if role in ("job", "spare"):
        return unit | _common(job) | {"tag": tag, "job": job["id"] if role == "job" else None}
    if role in ("in", "out"):
        own = {"name": job["name"], "has_credentials": job.get("has_credentials", False)}
        return unit | own | {"tag": tag + role, "folder": f"{job['folder']}/{tag}{role}"}
    return unit | {"tag": id + node["key"], "folder": f"{folder}/{id}{node['key']}", "name": "a control job"}


def _array(id: str, array: Json) -> Json:
    tag = array["job"]["id"]
    node = {"key": tag[_ID_LENGTH:], "main": tag[_ID_LENGTH:], "role": "main", "tag": tag, "job": id}
    return node | _common(array["job"]) | {"members": array["members"], "names": array["names"]}


def _common(job: Json) -> Json:
    kept = {name: job[name] for name in ("name", "folder", "rerunnable", "sizes")}
    return kept | {"has_credentials": job.get("has_credentials", False), "limits": job.get("terms")}


def _keys(home: Path, intent: Json, record: Record) -> Iterator[Key]:
    named = {intent["key"]: record.id} if intent["key"] else {}
    for array in intent.get("arrays", ()):
        named |= {name: f"{record.id}.{number}" for number, name in enumerate(array.get("keys") or ())}
    for name, id in named.items():
        holder = json.loads(files.read(home / "keys" / f"{record.scope.key_name(name)}.json") or "{}")
        if holder.get("submission") == id:
            yield Key(name=name, id=id, digest=holder["digest"], version=1)


def _outside(home: Path, name: str) -> Outside:
    """From the other's id with, after it, a node's key, `out`, `.MEMBER` or nothing."""
    id, rest = name[:_ID_LENGTH], name[_ID_LENGTH:]
    if not rest.startswith("."):
        return Outside(id, f"e0{rest}" if rest in ("", "out") else rest)
    path = home / "submissions" / f"{id}.json"
    line = (files.read(path) or migrate(home, id, path) or b"{}").partition(b"\n")[0]
    for unit in json.loads(line).get("units", ()):
        if int(rest[1:]) in unit["members"]:
            return Outside(id, unit["key"], unit["members"].index(int(rest[1:])))
    return Outside(id, "")


def _entry(old: dict[str, Json], record: Record) -> Entry:
    # The name that each unit's files had. A retry had none.
    names = {unit.key: _old_name(unit, record) for unit in record.units if unit.role is not Role.RETRY}
    receipts: dict[str, NativeId | None] = {
        key: msgspec.convert(old[f"{name}.receipt"], NativeId)
        for key, name in names.items()
        if f"{name}.receipt" in old
    }
    # A flow had one mark, that of its first job, and a sweep one for each array.
    marks = {key: old[f"{name}.sending"] for key, name in names.items() if f"{name}.sending" in old}
    is_flow = bool(old["intent"].get("flow"))
    if is_flow and marks:
        marks = dict.fromkeys(record.by_key, next(iter(marks.values())))
    withdrawn = {
        key: Withdrawal(Reason(mark["abandoned"]), mark["message"])
        for key, mark in marks.items()
        if "abandoned" in mark
    }
    attempts = [name for name in old if name.startswith("attempt-")]
    caller = old.get(f"attempt-{len(attempts)}", {})
    sent = [unit.key for unit in record.units if not unit.members or marks.get(unit.key) == {"format": 1}]
    # Only a flow saved the receipts of its main units before it was released.
    released = "kept" in old or (not is_flow and all(unit.key in receipts for unit in record.mains))
    return Entry(
        lease=msgspec.convert(caller, Lease) if "until" in caller and not caller.get("over") else None,
        sending=tuple(sent * max(1, len(attempts))),
        receipts=receipts,
        withdrawn=withdrawn,
        committed=released or (is_flow and bool(marks) and not withdrawn),
        released=released,
        cancelled=tuple(name.removesuffix(".cancelled") for name in old if name.endswith(".cancelled")),
        endings=_endings(old, record),
        cleaned=tuple(name.removeprefix("cleaned/") for name in old if name.startswith("cleaned/")),
        followers=tuple(name.removeprefix("followers/") for name in old if name.startswith("followers/")),
    )


def _old_name(unit: Unit, record: Record) -> str:
    if unit.role in (Role.STAGE_IN, Role.STAGE_OUT):
        return f"{record.by_key[unit.main or ''].job}{unit.role}"
    return unit.tag if unit.members else unit.job or unit.tag


def _endings(old: dict[str, Json], record: Record) -> dict[str, Status]:
    ids = {_old_name(unit, record): unit.tag for unit in record.units if unit.role in ("in", "out")}
    ids |= {f"{unit.job}run": f"{unit.job}:main" for unit in record.mains}
    finals = {name.removesuffix(".final"): data for name, data in old.items() if name.endswith(".final")}
    owner = {"owner": record.scope.owner}
    return {
        ids.get(name, name): msgspec.convert(
            owner | {k: it for k, it in data.items() if it is not None}, Status
        )
        for name, data in finals.items()
    }
