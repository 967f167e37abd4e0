"""DataStaging, with the HPC File Staging profile's Credential and UNICORE's InlineData."""

from collections.abc import Sequence

from ...model.findings import Invalid
from ...model.staging import DataStaging, inline
from ...model.vocabulary import CORE, CREDENTIAL, UNICORE
from .nodes import Children, Node, local_name, read_value

_STANDARD = ("FileName", "FilesystemName", "CreationFlag", "DeleteOnTermination", "Source", "Target")
_CHILDREN = dict.fromkeys(_STANDARD, CORE) | {"Credential": CREDENTIAL, "InlineData": UNICORE}


def read_stagings(nodes: Sequence[Node]) -> list[DataStaging]:
    """The report knows each one's children by its place in the result, and its ends as `Source 0`."""
    stagings: list[DataStaging] = []
    for node in nodes:
        start = len(node.reading.elements)
        staging = _staging(node, str(len(stagings)))
        if node.reading.all_accepted_from(start):
            stagings.append(staging)
    return stagings


def _staging(node: Node, of: str) -> DataStaging:
    node.attribute("name")
    children = node.children(_CHILDREN)
    children.require("FileName", "name the file, as the job sees it")
    if "CreationFlag" not in children:
        node.tolerate("has no CreationFlag, and so overwrites", "add one")
    flag = children.value("CreationFlag", of=of)
    user_name, password = _credential(children.only("Credential"), of)
    return DataStaging(
        file_name=children.value("FileName", of=of) or "",
        file_system=children.value("FilesystemName", of=of),
        creation_flag=flag or "overwrite",
        delete_on_termination=children.value("DeleteOnTermination", of=of),
        source=_source(children, of),
        target=_end(target := children.only("Target"), of),
        allow_old=_allows_old(target) if target else None,
        user_name=user_name,
        password=password,
    )


def _source(children: Children, of: str) -> str | None:
    uri = _end(children.only("Source"), of)
    if not (node := children.only("InlineData")):
        return uri
    if uri and not uri.lower().startswith("inline:"):
        node.refuse("stands beside a Source that is elsewhere", "remove one")
        return None
    return read_value(node, lambda data: inline(data.text().encode()), of)


def _end(end: Node | None, of: str) -> str | None:
    if not end:
        return None
    inside = end.children({"URI": CORE})
    if "URI" not in inside:
        end.record("", of)
    return inside.value("URI", of=f"{end.name} {of}") or ""


def _allows_old(target: Node) -> bool | None:
    try:
        return target.flag("allowOld") or None
    except Invalid as invalid:
        target.refuse(f"allowOld: {invalid.cause}", invalid.mend)
        return None


def _credential(node: Node | None, of: str) -> tuple[str | None, str | None]:
    if node is None:
        return None, None
    users, passwords = (
        [xml for xml in node.xml.iter() if local_name(xml.tag).lower() == name]
        for name in ("username", "password")
    )
    if len(users) != 1 or len(passwords) > 1 or not (user := (users[0].text or "").strip()):
        node.refuse("is not one UsernameToken with a Username", "no other kind of credential is supported")
    elif any(xml.get("Type", "").endswith("Digest") for xml in passwords):
        node.refuse("has a digest of the password, with which nothing can log in", "give the password itself")
    else:
        node.record("***", of)
        return user, (passwords[0].text or "") if passwords else None
    return None, None
