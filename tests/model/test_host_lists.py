import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsdl_lrms.model.host_lists import expand_hosts, fold_hosts

NAMES = st.tuples(
    st.sampled_from("ab"), st.text("019", max_size=3), st.sampled_from(["", "-c", "-1", ".x", ".x1"])
).map("".join)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("n1", "n1"),
        (" n2, n1 ,n2\r\n", "n2 n1"),
        ("n[08-10,3],gpu-a.site.org", "n08 n09 n10 n3 gpu-a.site.org"),
        ("r[1-2]n[1-2].x", "r1n1.x r1n2.x r2n1.x r2n2.x"),
    ],
)
def test_a_list_is_expanded(text, names):
    assert expand_hosts(text) == names.split()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        *((text, "not a list of hosts") for text in ("", "n1,", "-n1", "n[1-2", "n[a]", "n1 n2", "n$(x)")),
        ("n[4-1]", "backwards"),
        ("n[1-999999999]", "at most 100,000"),
        ("a[1-999]b[1-999]c[1-999]", "at most 100,000"),
        ("a[1-99999]" * 2000, "at most 100,000"),
    ],
    ids=lambda value: value[:20],
)
def test_anything_else_is_refused(text, said):
    with pytest.raises(ValueError, match=said):
        expand_hosts(text)


def test_names_are_folded():
    names = ["n10", "n9", "n1", "login", "c01.x", "c02.x", "r1n1", "r1n2"]
    assert fold_hosts(names) == "c[01-02].x,login,n[1,9-10],r1n[1-2]"


@given(st.sets(NAMES, min_size=1))
def test_a_folded_list_expands_to_the_same_names(names):
    assert set(expand_hosts(fold_hosts(names))) == names
