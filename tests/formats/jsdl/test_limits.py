import os
import subprocess

import pytest

from jsdl_lrms import Refused, loads
from jsdl_lrms.formats.jsdl import parsing
from jsdl_lrms.model import checks, command_line, rules, values
from jsdl_lrms.model import flow_order as order
from jsdl_lrms.model.errors import MAX_FAULTS

from ...support import PROGRAMS, PROJECT, document, posix
from .oversized import PAST, WITHIN
from .planning import report, script


def test_past_a_limit_a_document_is_refused_in_256_mb(tmp_path):
    # Whoever opened this pipe would wait for ever.
    os.mkfifo(tmp_path / "outside")
    for name, (make, _) in PAST.items():
        (tmp_path / name).write_text(make())
    capped = ["prlimit", f"--as={256 * 10**6}", PROGRAMS / "jsdl-submit", "--backend=slurm", "--dry-run"]
    done = subprocess.run([*capped, *PAST], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    last_words = {line.partition(":")[0]: line for line in done.stderr.splitlines()}
    assert last_words.keys() == PAST.keys()
    for name, (_, cause) in PAST.items():
        assert cause in last_words[name]


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda n: document(posix()).ljust(n), parsing.MAX_BYTES),
        (lambda n: document(posix(), rest=f"<a>{'<a/>' * (n - 8)}</a>"), parsing.MAX_ELEMENTS),
        (lambda n: document(posix(), rest="<a>" * (n - 2) + "</a>" * (n - 2)), parsing.MAX_DEPTH),
    ],
)
def test_a_limit_is_exact(make, limit):
    assert loads(make(limit)).application.executable == "a.out"
    (fault,) = report(make(limit + 1)).faults
    assert "the limit of" in fault.cause


@pytest.mark.parametrize(
    ("kind", "remarks"), [("refused variables", "faults"), ("unknown elements", "warnings")]
)
def test_a_flood_of_remarks_is_cut_short(kind, remarks):
    *shown, last = getattr(report(WITHIN[kind](1100)), remarks)
    assert len(shown) == MAX_FAULTS
    assert last.cause.startswith("1,000 more")


def command(*arguments, more=""):
    words = "".join(f"<posix:Argument>{argument}</posix:Argument>" for argument in arguments)
    return document(posix(words + more, executable="/bin/echo"))


SMALL_STACK = f"<posix:StackSizeLimit>{2**20}</posix:StackSizeLimit>"


@pytest.mark.parametrize(
    ("xml", "element"),
    [
        (command("\u00e9" * 2**16), "Argument"),
        (
            command(more=f'<posix:Environment name="NAME">{"a" * (2**17 - 5)}</posix:Environment>'),
            "Environment",
        ),
        (command(*["a" * 10**5] * 21), "POSIXApplication"),
        (command(*["a" * 10**5] * 3, more=SMALL_STACK), "POSIXApplication"),
    ],
    ids=range(4),
)
def test_a_command_that_linux_cannot_start_is_refused(xml, element):
    (fault,) = report(xml).faults
    assert (fault.element, fault.line, "Linux" in fault.cause) == (element, 3, True)


def test_a_command_just_within_the_limits_starts(laptop):
    words = ["a" * command_line.LONGEST_WORD] * 15 + ["b" * 98_000]
    assert report(command(*words, "c" * 200)).faults
    assert (
        laptop.outcome(command(*words), "--backend=local", env={"PATH": "/usr/bin:/bin:" + str(PROGRAMS)})[
            "stdout"
        ].split()
        == words
    )


def test_a_name_or_a_wrapper_has_a_limit():
    for name in ("Queue", "Wrapper"):
        longest = f"<lrms:{name}>{'a' * values.LONGEST_VALUE}</lrms:{name}>"
        assert "a" * values.LONGEST_VALUE in script(document(posix(), longest))
        (fault,) = report(document(posix(), longest.replace(">a", ">aa"))).faults
        assert "the limit is 4,096" in fault.cause


def test_a_path_that_linux_cannot_open_is_refused():
    (fault,) = report(document(posix(f"<posix:Output>{'a/' * 2049}</posix:Output>"))).faults
    assert (fault.element, "the limit is 4,096" in fault.cause) == ("Output", True)


def test_the_manual_states_the_limits():
    rows = [line.split("|") for line in (PROJECT / "docs/reference/limits.md").read_text().splitlines()]
    stated = {row[1].strip(): row[2].split()[0] for row in rows if len(row) > 3}
    for name, limit in {
        "Size": parsing.MAX_BYTES // 2**20,
        "Elements": parsing.MAX_ELEMENTS,
        "Values and attributes": parsing.MAX_VALUES,
        "Nesting": parsing.MAX_DEPTH,
        "Attributes of one element": parsing.MAX_ATTRIBUTES,
        "Namespaces declared at once": parsing.MAX_NAMESPACES,
        "An XML name or namespace": parsing.LONGEST_NAME,
        "Jobs in a flow": checks.MAX_JOBS,
        "Nested parentheses in JobsFlow": order.MAX_DEPTH,
        "Events of one job": rules.MAX_EVENTS,
        "Parts of a range": values.MAX_PARTS,
        "A one-line value": values.LONGEST_VALUE,
        "One argument or variable": command_line.LONGEST_WORD,
        "Faults or warnings shown": MAX_FAULTS,
    }.items():
        assert stated[name] == f"{limit:,}"


@pytest.mark.parametrize(
    "document",
    [
        b"<!DOCTYPE a><a/>",
        b'<?xml version="1.0" encoding="UTF-8"?>\n<!-- x --><!DOCTYPE a><a/>',
        b'<?xml version="1.0" encoding="UTF-7"?>+ADw-!DOCTYPE a+AD4-<a/>',
        '<?xml version="1.0" encoding="UTF-16"?><!DOCTYPE a><a/>'.encode("utf-16-le"),
    ],
)
def test_a_small_document_has_no_doctype_in_any_encoding(document):
    with pytest.raises(Refused, match="DOCTYPE"):
        parsing.parse(document, None)


def test_a_small_document_has_no_long_namespace_even_with_spaces():
    with pytest.raises(Refused, match="a namespace has more characters"):
        parsing.parse(f'<a xmlns="{"x " * parsing.LONGEST_NAME}"/>', None)
