"""POSIXApplication and HPCProfileApplication, and the children that SPMDApplication shares with them."""

from ...model.job import Application, InFileSystem, Limits, Text
from ...model.vocabulary import HPCPA, LIMITS, POSIX
from .command_line import check_command_line
from .nodes import Children, Invalid, Node
from .values import MAX_AMOUNT, check_length, trimmed, whole, word, xml_name
from .vendors import grisu

_COMMAND = ("Executable", "Argument", "Input", "Output", "Error", "WorkingDirectory", "Environment")
POSIX_CHILDREN = dict.fromkeys((*_COMMAND, *LIMITS, "UserName", "GroupName"), POSIX)
HPCPA_CHILDREN = dict.fromkeys((*_COMMAND, "UserName"), HPCPA)
_LIMIT = whole(0, MAX_AMOUNT)


def read_posix(node: Node) -> Application:
    children = node.children(POSIX_CHILDREN | grisu.PROCESS, sequence=list(POSIX_CHILDREN))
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
    children = children.without_empty("Input", "Output", "Error", "WorkingDirectory")
    limits = {field: children.value(name, _LIMIT) for name, field in LIMITS.items()}
    check_command_line(children, limits["stack_size"])
    return Application(
        executable=children.value("Executable", _path),
        arguments=children.values("Argument", _literal),
        input=children.value("Input", _path),
        output=children.value("Output", _path),
        error=children.value("Error", _path),
        working_directory=children.value("WorkingDirectory", _path),
        environment=_environment(children.named("Environment")),
        limits=Limits(**limits),
        user_name=children.value("UserName", word),
        group_name=children.value("GroupName", word),
    )


def _environment(nodes: list[Node]) -> dict[str, Text]:
    variables: dict[str, Text] = {}
    for node in nodes:
        try:
            name, value = xml_name(node.attribute("name"), "the variable's name"), _literal(node)
            if variables.setdefault(name, value) != value:
                raise Invalid(f"{name} is set twice, to different values", "remove one")
        except Invalid as invalid:
            node.refuse(invalid.cause, invalid.mend)
        else:
            node.record(f"{name}={node.text()}", of=name)
    return variables


def _literal(node: Node) -> Text:
    file_system = node.attribute("filesystemName")
    if file_system is None:
        return node.text()
    return InFileSystem(xml_name(file_system, "the file system's name"), trimmed(node))


def _path(node: Node) -> Text:
    check_length(trimmed(node))
    value = _literal(node)
    if isinstance(value, InFileSystem):
        return value
    if not value.strip():
        raise Invalid("is empty", "give it a path, or remove it")
    return value.strip()
