"""Tables, as spreadsheets save them and people type them."""

import io

import pytest

from jsdl_lrms import Refused
from jsdl_lrms.formats import table
from jsdl_lrms.formats.table import read_table

CLEAN = 'case,grid size,note\n007,1e3,"a, b"\nété,0.50,\n'
COLUMNS = {"case": ("007", "été"), "grid size": ("1e3", "0.50"), "note": ("a, b", "")}


def read(content, wanted=("case",)):
    data = content.encode() if isinstance(content, str) else content
    return read_table(io.BytesIO(data), "t.csv", wanted)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        "case;grid size;note\n007;1e3;a, b\nété;0.50;\n",
        "sep=;\ncase;grid size;note\n007;1e3;a, b\nété;0.50;\n",
        "case\tgrid size\tnote\n007\t1e3\ta, b\nété\t0.50\t\n",
        '"case","grid size","note"\n"007","1e3","a, b"\n"été","0.50",""\n',
        'Study of May,,\n,,\ncase,grid size,note\n\n007,1e3,"a, b"\n,,\nété,0.50,\n,,\n',
        f"Runs, by case, size, note, and more\n{CLEAN}",
        f"case\n{CLEAN}",
        ',case,grid size,note,\n0,007,1e3,"a, b",\n1,été,0.50,,\n',
        'case , grid size, "note"\n007 , 1e3, "a, b"\nété , 0.50,\n',
    ],
    ids=range(12),
)
def test_a_table_as_it_is_saved_is_the_clean_one(text):
    assert read(text).columns == COLUMNS


def test_values_stay_as_they_are_typed():
    found = read('case,b\n 1 ,"two\r\nlines"\n\n=1+1,5" disk\n')
    assert found.columns == {"case": (" 1 ", "=1+1"), "b": ("two\nlines", '5" disk')}
    assert list(found.lines) == [2, 5]


def test_the_values_of_a_lone_column_are_not_split():
    assert read("Title\ncase\n1,5\na;b\n").columns == {"case": ("1,5", "a;b")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv: the table has no header"),
        ("case,b\n", "t.csv:1: no row follows"),
        ("case,b\n1,2\n1,2,5\n", "t.csv:3: this row's values do not line up"),
        ("case,b,\n1,2,5\n", "t.csv:2: this row's values do not line up"),
        ("case,b\n1\n", "t.csv:2: this row's values do not line up"),
        ("case,b\n1,2\ncase,b\n3,4\n", "t.csv:3: this row repeats the header"),
        ("case,b\n1,2\n,\nMeasured in May,\n", "t.csv:4: this row may be a note"),
        ('case,b\n1,"2\n3,4\n', "t.csv:2: this row cannot be read"),
        ('case, b\n1, "2\n3, 4\n', "t.csv:2: this row cannot be read"),
        ("case,b\n,(mm)\nx,1\ny,2\n", "t.csv:2: this row may be the columns' units"),
        ("case,b\nx,1\ny,2\nTotal,3\n", "t.csv:4: this row may be the columns' totals"),
        ("case,b,b\n1,2,3\n", "t.csv:1: 2 columns are named 'b'"),
        (CLEAN.encode("utf-16"), "t.csv: the table is not UTF-8 text"),
        (CLEAN.encode("cp1252"), "t.csv: the table is not UTF-8 text"),
    ],
    ids=range(14),
)
def test_what_is_ambiguous_is_refused_at_its_line(content, message):
    with pytest.raises(Refused) as refused:
        read(content)
    assert str(refused.value).startswith(message)


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(Refused, match="larger than the limit of 32 MiB"):
        read(bytes(table.MAX_BYTES + 1))
