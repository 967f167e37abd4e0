"""The tests are laid out as the package is, and share code only through support modules."""

import re

from .support import PROJECT

TESTS = PROJECT / "tests"


def packages(folder):
    return {path.parent.name for path in folder.glob("*/__init__.py")}


def test_each_folder_is_named_for_a_package():
    assert packages(TESTS) - packages(PROJECT / "jsdl_lrms") == {"docs", "packaging"}


def test_nothing_is_imported_from_a_test_file_or_a_conftest():
    borrowing = re.compile(r"^from [\w.]*\b(test_\w+|conftest) import", re.MULTILINE)
    assert [path for path in TESTS.rglob("*.py") if borrowing.search(path.read_text())] == []
