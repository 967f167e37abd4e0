import stat
from concurrent.futures import ThreadPoolExecutor

from jsdl_lrms import files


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
