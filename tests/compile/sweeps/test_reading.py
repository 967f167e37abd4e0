import pytest

from jsdl_lrms import Job, Range, Refused, Sweep, dumps, load, loads

from ...support import PROJECT, document, exact, posix
from .support import arguments, assign, fill, loop, sweep, swept, values

PLAIN = document(posix(arguments("abcdef", "B") + '<posix:Environment name="V">v</posix:Environment>'))
ONE, TWO = "//p:Argument[1]", "//p:Argument[2]"


def members(*sweeps):
    return [" ".join(job.application.arguments) for job in loads(swept(PLAIN, *sweeps), strict=True)]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (loop(1, 7, 2), "1 3 5 7"),
        (loop(3, -2, -2), "3 1 -1"),
        (loop(1, 6, 1, 1, 3, 4, 4), "2 5 6"),
        (loop(0.1, 0.5, 0.1, "4e-1", kind="Double"), "0.1 0.2 0.3 0.5"),
        (loop("-1e-1", 0.1, "0.10", kind="Double"), "-0.10 0.00 0.10"),
        (loop(10**20, 10**20 + 1), f"{10**20} {10**20 + 1}"),
    ],
)
def test_loops(function, expected):
    assert members(sweep(assign(function, ONE))) == [f"{each} B" for each in expected.split()]


def test_assignments_go_in_step_nested_sweeps_multiply_and_siblings_add():
    inner = sweep(assign(values("x", "y"), TWO)), sweep(assign(values("z"), TWO))
    together = sweep(assign(values("p", "q"), ONE), assign(loop(8, 9), TWO))
    assert members(sweep(assign(loop(1, 2), ONE), *inner), together) == [
        *("1 x", "1 y", "1 z", "2 x", "2 y", "2 z"),
        *("p 8", "q 9"),
    ]


def test_substrings_count_in_the_original_text():
    first = assign(values("LONG", ""), f"substring({ONE}, 1, 2)")
    assert members(sweep(first, sweep(assign(values("-"), f"fn:substring({ONE},4,1)")))) == [
        "LONGc-ef B",
        "c-ef B",
    ]


@pytest.mark.parametrize(
    "match",
    [
        "/*//p:Argument[last()]",
        "/JobDefinition/JobDescription/Application/p:POSIXApplication/p:Argument[2]/text()",
        "\n  //*[local-name()='Argument'][.=\"B\"] ",
        "//p:POSIXApplication[p:Executable='a.out']/p:*[position() = 3]",
    ],
)
def test_forms_of_match(match):
    assert members(sweep(assign(values("new"), match))) == ["abcdef new"]


def test_attributes_and_elements_are_swept():
    (job,) = loads(swept(PLAIN, sweep(assign(values("W"), "//p:Environment/@name"))))
    assert dict(job.application.environment) == {"W": "v"}
    counts = "<f:Values><f:Value><LowerBoundedRange>4</LowerBoundedRange></f:Value></f:Values>"
    (job,) = loads(
        swept(document(posix(), exact("TotalCPUCount", 1)), sweep(assign(counts, "//TotalCPUCount")))
    )
    assert job.resources.total_cpu_count == Range.at_least(4)


def test_the_draft():
    draft = "http://schemas.ogf.org/jsdl/2007/01/jsdl-sweep"
    function = f'<Loop xmlns="{draft}/functions" start="1" end="3"><Exception value="2"/></Loop>'
    parameter = "<Parameter>//posix:Argument[1]</Parameter>"
    assert members(f'<Sweep xmlns="{draft}"><Assignment>{parameter}{function}</Assignment></Sweep>') == [
        "1 B",
        "3 B",
    ]


def test_a_sweep_is_a_lazy_sequence_that_can_be_written_again():
    big = loads(swept(PLAIN, sweep(assign(loop(1, 1000), ONE), sweep(assign(loop(1, 1000), TWO)))))
    assert isinstance(big, Sweep)
    assert (len(big), big[-2].application.arguments) == (10**6, ("1000", "999"))
    example = load(PROJECT / "examples/sweep.jsdl", strict=True)
    assert list(loads(dumps(example))) == example[:]
    assert example[5].application.arguments == ("secant", "tolerance=0.3")
    assert type(loads(swept(PLAIN, sweep()), ignore=["Sweep"])) is Job


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([assign(loop(1, 2, 0), ONE)], "step of 0"),
        ([assign(loop(2, 1), ONE)], "never gets from 2 to 1"),
        ([assign(loop(1, 1, 1, 1), ONE)], "gives no values"),
        ([assign(loop(1, 2.5), ONE)], "not a whole number"),
        ([assign(loop(0, "INF", kind="Double"), ONE)], "not a number"),
        ([assign(loop(0, "1e39", "1e-39", kind="Double"), ONE)], "limit is 1,000,000"),
        ([assign(loop(1, 1000), ONE), sweep(assign(loop(0, 1000), TWO))], "1,001,000 members"),
        ([assign(values("x" * 2000), ONE), sweep(assign(loop(1, 10**6), TWO))], "256 MiB"),
        ([assign(loop(1, 2), ONE), assign(loop(1, 3), TWO)], "has 3 values"),
        ([assign(loop(1, 2), ONE), sweep(assign(loop(1, 2), f"substring({ONE}, 2, 1)"))], "assigned already"),
        ([assign(loop(1, 2), "//p:Argument[3]")], "picks nothing"),
        ([assign(loop(1, 2), "//q:Argument")], "prefix q is not bound"),
        ([assign(loop(1, 2), "//Application")], "holds elements"),
        ([assign(loop(1, 2), f"substring({ONE}, 7, 1)")], "character 7 of a text of 6"),
        ([assign(loop(1, 2), f"substring({ONE}, PLENGTH + 20, 1)")], "not whole numbers"),
        ([assign(loop(1, 2), "doc('job.xml')//x")], "cannot be read"),
        ([assign(loop(1, 2), "//*[count(//*[//*])]")], "cannot be read"),
        ([assign(loop(1, 2), "//*" + "[1]" * 200_000)], "limit of 500,000 steps"),
        ([fill(loop(1, 2), "../deck", "T")], "inside the working directory"),
        ([], "has no Assignment"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_faults_name_their_line(parts, cause):
    with pytest.raises(Refused) as refused:
        loads(swept(PLAIN, sweep(*parts)))
    assert [(fault.line, cause in fault.cause) for fault in refused.value.faults] == [(6, True)]


@pytest.mark.parametrize("part", [fill(loop(1, 2), "../deck", "T"), assign(loop("x", 2), ONE)])
def test_a_refused_element_is_not_also_said_to_have_unknown_attributes(part):
    with pytest.raises(Refused) as refused:
        loads(swept(PLAIN, sweep(part)), strict=True)
    assert ["not known" in fault.cause for fault in refused.value.faults] == [False]
