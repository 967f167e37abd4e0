import stat
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from jsdl_lrms import Unreachable, files

from ..interleaving import moments


def test_of_writers_that_race_to_create_a_file_one_wins_and_leaves_it_whole(tmp_path):
    path = tmp_path / "new/file"

    with ThreadPoolExecutor(8) as pool:
        wins = list(pool.map(lambda number: files.create(path, bytes([number]) * 9999), range(32)))

    assert wins.count(True) == 1
    assert path.read_bytes() == bytes([wins.index(True)]) * 9999
    assert list(path.parent.iterdir()) == [path]
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path.parent, path)] == [0o700, 0o600]


def test_a_wide_folder_is_removed_and_no_link_in_it_is_followed(tmp_path):
    kept, wide = tmp_path / "kept/file", tmp_path / "wide"
    files.replace(kept, b"")
    for number in range(40):
        files.replace(wide / f"{number}/record", b"")
        (wide / f"link-{number}").symlink_to(kept.parent)

    files.remove(wide)

    assert (wide.exists(), kept.exists()) == (False, True)


def test_a_name_that_is_freed_meanwhile_is_no_error_to_one_who_would_create_it(tmp_path):
    path = tmp_path / "file"
    for moment in moments():
        path.write_bytes(b"old")
        is_created = moment.interrupt(partial(files.create, path, b"new"), path.unlink)
        assert files.read(path) == (b"new" if is_created else None)


@pytest.mark.parametrize("width", [2, 70])
def test_two_may_remove_one_folder(tmp_path, width):
    remove = partial(files.remove, folder := tmp_path / "folder")
    for moment in moments():
        for number in range(width):
            files.replace(folder / f"{number}/record" if number < 2 else folder / str(number), b"")
        moment.interrupt(remove, remove)
        assert not folder.exists()


def test_a_link_in_the_place_of_a_folder_is_not_followed(tmp_path):
    files.replace(kept := tmp_path / "kept/file", b"")
    (tmp_path / "link").symlink_to(kept.parent)

    with pytest.raises(Unreachable):
        files.remove(tmp_path / "link")

    assert kept.exists()
