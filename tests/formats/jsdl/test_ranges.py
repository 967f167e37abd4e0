import pytest

from jsdl_lrms import Refused, loads
from jsdl_lrms.model.counts import Counts

from ...support import document, posix


def read(parts, **options):
    xml = document(posix(), f"<TotalCPUCount>{parts}</TotalCPUCount>")
    return loads(xml, **options).resources.total_cpu_count


def between(low, high, lower="", upper=""):
    return f"<Range><LowerBound {lower}>{low}</LowerBound><UpperBound {upper}>{high}</UpperBound></Range>"


EXCLUSIVE = 'exclusiveBound="true"'


@pytest.mark.parametrize(
    ("parts", "members"),
    [
        ("<Exact>4.0</Exact>", [4]),
        ("<Exact> +0.4E1\n</Exact>", [4]),
        ("<Exact>1</Exact><Exact>3</Exact>", [1, 3]),
        ('<Exact epsilon="1">4</Exact>', [3, 4, 5]),
        ('<Exact epsilon="0.3">8.3</Exact>', [8]),
        ("<UpperBoundedRange>3</UpperBoundedRange>", [1, 2, 3]),
        (f"<UpperBoundedRange {EXCLUSIVE}>3</UpperBoundedRange>", [1, 2]),
        ("<LowerBoundedRange>7.5</LowerBoundedRange>", [8, 9, 10]),
        (f"<LowerBoundedRange {EXCLUSIVE}>8</LowerBoundedRange>", [9, 10]),
        (between(2, 5, EXCLUSIVE, EXCLUSIVE), [3, 4]),
        (between(9, "INF"), [9, 10]),
        (f"<Exact>1</Exact>{between(4, 5)}{between(5, 6)}", [1, 4, 5, 6]),
        ("<UpperBoundedRange>2</UpperBoundedRange><LowerBoundedRange>9</LowerBoundedRange>", [1, 2, 9, 10]),
    ],
)
def test_a_range_is_the_union_of_its_parts(parts, members):
    allowed = read(parts, strict=True)
    assert [n for n in range(1, 11) if n in allowed] == members
    assert list(Counts.within(allowed).up_to(10)) == members


@pytest.mark.parametrize(
    ("parts", "members"),
    [
        ("<UpperBoundedRange>8</UpperBoundedRange><LowerBoundedRange>6</LowerBoundedRange>", [6, 7, 8]),
        ("4", [4]),
        ("<exact>4</exact>", [4]),
        ('<UpperBoundedRange exclusivebound="True">3</UpperBoundedRange>', [1, 2]),
    ],
)
def test_a_plain_deviation_is_read_unless_strict(parts, members):
    assert [n for n in range(1, 11) if n in read(parts)] == members
    with pytest.raises(Refused):
        read(parts, strict=True)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        *(
            (f"<Exact>{text}</Exact>", "is not a number")
            for text in ("NaN", "4G", "1,5", "1_000", "", "0x10", "\u0664")
        ),
        ("<Exact>INF</Exact>", "must be finite"),
        ('<Exact epsilon="-1">4</Exact>', "not negative"),
        ('<Exact units="GB">4</Exact>', "no units attribute"),
        ("", "allows no value"),
        (between(8, 2), "backwards"),
        ("<Range><LowerBound>2</LowerBound></Range>", "needs both"),
        ("<Exact>1</Exact>" * 65, "limit is 64"),
        ("<Exact>1</Exact><Exakt>2</Exakt>", "did you mean Exact?"),
        ("2<Exact>1</Exact>", "stray text"),
    ],
)
def test_a_bad_range_is_refused_on_its_line(parts, cause):
    with pytest.raises(Refused) as refused:
        read(parts)
    assert [(fault.line, cause in str(fault)) for fault in refused.value.faults] == [(4, True)]
