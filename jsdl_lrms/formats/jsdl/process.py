"""POSIXApplication and HPCProfileApplication, and the children that SPMDApplication shares with them."""

from typing import Any

from ...model.command_line import check_command_line
from ...model.findings import Invalid
from ...model.job import Application, Limits, Text
from ...model.values import boolean, in_file_system, variable_name
from ...model.vocabulary import HPCPA, LIMITS, POSIX
from .nodes import Children, Node
from .vendors import grisu

_PATHS = {"Input": "input", "Output": "output", "Error": "error", "WorkingDirectory": "working_directory"}
_IDENTITY = {"UserName": "user_name", "GroupName": "group_name"}
_COMMAND = ("Executable", "Argument", *_PATHS, "Environment")
POSIX_CHILDREN = dict.fromkeys((*_COMMAND, *LIMITS, *_IDENTITY), POSIX)
_POSIX_SEQUENCE, _WITH_VENDORS = tuple(POSIX_CHILDREN), POSIX_CHILDREN | grisu.PROCESS
HPCPA_CHILDREN = dict.fromkeys((*_COMMAND, "UserName"), HPCPA)


def read_posix(node: Node) -> Application:
    children = node.children(_WITH_VENDORS, sequence=_POSIX_SEQUENCE)
    grisu.read_modules(children)
    return read_process(children)


def read_hpcpa(node: Node) -> Application:
    children = node.children(HPCPA_CHILDREN)
    application = read_process(children)
    directory = application.working_directory
    if isinstance(directory, str) and not directory.startswith("/"):
        children.named("WorkingDirectory")[0].tolerate(
            "is relative, and is taken from where the job is submitted", "the HPC Profile wants it absolute"
        )
    for variable in children.named("Environment"):
        if not variable.xml.text:
            variable.tolerate("is empty, and is set so", "the HPC Profile wants a value")
    return application


def read_process(children: Children) -> Application:
    children.parent.attribute("name")
    limits = children.fields(LIMITS)
    words = [(node, _word(node)) for node in children.named("Executable", "Argument", "Environment")]
    check_command_line(words, children.parent, limits.get("stack_size"))
    return Application(
        **_marks(children) if children.has_any(("Output", "Error")) else {},
        executable=children.value("Executable", _text),
        arguments=children.values("Argument", _text),
        **children.fields(_PATHS, _text),
        environment=_environment(children.named("Environment")),
        limits=Limits(**limits),
        **children.fields(_IDENTITY),
    )


def _marks(children: Children) -> dict[str, Any]:
    return {
        "append_output": _is_marked(children, "append", "Output", "Error"),
        "output_pattern": _is_marked(children, "pattern", "Output"),
        "error_pattern": _is_marked(children, "pattern", "Error"),
    }


def _is_marked(children: Children, attribute: str, *names: str) -> bool:
    """Whether these elements have that attribute of ours. They must agree."""
    if not (nodes := children.named(*names)):
        return False
    try:
        marks = {boolean(node.attribute(attribute) or "false") for node in nodes}
        if len(marks) > 1:
            raise Invalid(f"only one of {' and '.join(names)} has {attribute}", "give it to both")
    except Invalid as invalid:
        nodes[-1].findings.add_fault(nodes[-1].fault(invalid.cause, invalid.mend))
        return False
    return True in marks


def _environment(nodes: list[Node]) -> dict[str, Text]:
    variables: dict[str, Text] = {}
    for node in nodes:
        try:
            name, value = variable_name(node.attribute("name")), _text(node)
            if variables.setdefault(name, value) != value:
                raise Invalid(f"{name} is set twice, to different values", "remove one")
        except Invalid as invalid:
            node.refuse(invalid.cause, invalid.mend)
        else:
            node.record(f"{name}={node.text()}", of=name)
    return variables


def _word(node: Node) -> str:
    name = f"{node.xml.get('name')}=" if node.name == "Environment" else ""
    return name + (node.xml.text or "")


def _text(node: Node) -> Text:
    if (file_system := node.attribute("filesystemName")) is None:
        text: str = node.value()
        return text
    return in_file_system(node.name, file_system, node.text())
