from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from adaline import files
from adaline.errors import InputError


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_text()
        for path in folder.rglob("*")
        if path.is_file() and path.name != files.MANIFEST
    }


def test_our_own_files_are_replaced_and_others_kept(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    files.write_folder(tmp_path, {"a": "1", "deep/b": "1", "c": "1"})
    files.write_folder(tmp_path, {"a": "2", "deep/b": "2"})
    files.write_file(tmp_path / "deep" / "b", "3")
    assert contents(tmp_path) == {"notes.txt": "mine", "a": "2", "deep/b": "3", "c": "1"}


@pytest.mark.parametrize(("name", "cause"), [("z", "was edited"), ("new", "wasn't written")])
def test_one_edited_or_foreign_file_stops_the_whole_set(tmp_path, name, cause):
    files.write_folder(tmp_path, {"a": "1", "z": "1"})
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{cause}.*--force"):
        files.write_folder(tmp_path, {"a": "2", name: "2"})
    assert contents(tmp_path) == before
    files.write_folder(tmp_path, {"a": "2", name: "2"}, force=True)
    assert contents(tmp_path)[name] == "2"


def test_an_input_is_never_replaced_even_by_force_or_through_a_link(tmp_path):
    files.write_file(tmp_path / "data", "rows")
    (tmp_path / "link").symlink_to(tmp_path / "data")
    for name in ("data", "link"):
        with pytest.raises(InputError, match="is an input"):
            files.write_file(tmp_path / name, "x", force=True, inputs=[tmp_path / "data"])
    assert (tmp_path / "data").read_text() == "rows"


def test_a_failure_leaves_no_trace(tmp_path):
    with pytest.raises(ZeroDivisionError), files.staged_folder(tmp_path / "a" / "b") as stage:
        (stage / "half").write_text(str(1 / 0))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("moves", range(7))
def test_an_interruption_at_any_move_puts_everything_back(tmp_path, monkeypatch, moves):
    files.write_folder(tmp_path, {"a": "1", "c": "1"})
    replace, made = Path.replace, []

    def interrupted(source, target):
        made.append(replace(source, target))
        if len(made) == moves + 1:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupted)
        files.write_folder(tmp_path, {"a": "2", "b": "2", "c": "2"})
    assert contents(tmp_path) == {"a": "1", "c": "1"}
    files.write_folder(tmp_path, {"a": "3", "c": "3"})


def test_writers_side_by_side_leave_one_whole_set(tmp_path):
    def write(number):
        files.write_folder(tmp_path, dict.fromkeys("abcdef", str(number)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(24)))
    assert len(set(contents(tmp_path).values())) == 1


def test_a_damaged_manifest_vouches_for_nothing(tmp_path):
    files.write_file(tmp_path / "a", "1")
    (tmp_path / files.MANIFEST).write_text("[1")
    with pytest.raises(InputError, match="--force"):
        files.write_file(tmp_path / "a", "2")
