"""Several processes that write one journal, each of which a `Store` of its own stands for."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from jsdl_lrms import Refused, Unreachable
from jsdl_lrms.store.progress import Entry
from jsdl_lrms.store.record import new_id
from jsdl_lrms.store.store import Store

from ..interleaving import moments
from ..tracking.support import record_of


@pytest.fixture
def journal(tmp_path):
    return Store(tmp_path).add(record_of(new_id(), "/j"), Entry())


def opened(journal):
    return Store(journal.path.parents[1]).open(journal.record.id)


def test_of_callers_that_race_to_decide_exactly_one_does(journal):
    def decide(other):
        return other.update(lambda now: None if now.committed else Entry(committed=True))

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(decide, [opened(journal) for _ in range(32)])) == 1


def test_no_entry_is_lost_to_callers_that_write_side_by_side_or_to_one_that_compacts(journal):
    def write(number):
        other = opened(journal)
        for each in range(10):
            assert other.add(Entry(followers=(f"{number}-{each}",)))
            if (number, each) == (3, 5):
                other.compact()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))

    assert len(opened(journal).progress.followers) == 80


def followed(home):
    """Returns a journal with entries beside its record, and a caller that has seen none of them."""
    journal = Store(home).add(record_of(new_id(), "/j"), Entry())
    late = opened(journal)
    for name in "ab":
        journal.add(Entry(followers=(name,)))
    return journal, late


@pytest.mark.parametrize("order", [1, -1], ids=["adding is interrupted", "compacting is interrupted"])
def test_an_entry_that_is_added_at_any_moment_of_a_compaction_is_kept(tmp_path, order):
    for moment in moments():
        journal, late = followed(tmp_path / str(moment.number))
        moment.interrupt(*(partial(late.add, Entry(followers=("c",))), journal.compact)[::order])
        assert sorted(opened(journal).progress.followers) == ["a", "b", "c"]


@pytest.mark.parametrize("order", [1, -1], ids=["removing is interrupted", "compacting is interrupted"])
def test_a_compaction_does_not_bring_back_a_journal_that_is_removed(tmp_path, order):
    for moment in moments():
        journal, late = followed(tmp_path / str(moment.number))
        moment.interrupt(*(late.remove, journal.compact)[::order])
        assert opened(journal) is None


def test_callers_that_compact_again_lose_no_later_entry(tmp_path):
    """Each of those who write the last entry late, but just as it was written, takes it for their own."""

    def add_and_compact(caller):
        caller.add(Entry(followers=("d",)))
        caller.compact()

    for moment in moments():
        journal, late = followed(tmp_path / str(moment.number))
        journal.compact()
        journal.add(Entry(followers=("c",)))
        moment.interrupt(journal.compact, partial(add_and_compact, late))
        assert sorted(opened(journal).progress.followers) == ["a", "b", "c", "d"]


def test_a_caller_that_missed_the_compaction_does_not_decide_again(journal):
    late = opened(journal)
    journal.add(Entry(committed=True))
    journal.compact()

    assert not late.update(lambda now: None if now.committed else Entry(released=True))
    assert not opened(journal).progress.released
    assert list(journal.path.parent.iterdir()) == [journal.path]


def test_nothing_is_added_to_a_journal_that_has_been_removed(journal):
    late = opened(journal)
    journal.add(Entry(committed=True))
    journal.remove()

    assert not late.add(Entry(released=True))
    assert list(journal.path.parent.iterdir()) == []


@pytest.mark.parametrize("content", ["", "[]", '{"format": 2, "endings": {"j": {"state": "odd"}}}'])
def test_a_damaged_entry_is_named(journal, content):
    journal.path.with_suffix(".2.json").write_text(content)

    with pytest.raises(Unreachable, match=r"\.2\.json is damaged"):
        opened(journal)


def test_a_later_format_is_refused(journal):
    journal.path.with_suffix(".2.json").write_text('{"format": 3}')

    with pytest.raises(Refused, match="upgrade"):
        opened(journal)
