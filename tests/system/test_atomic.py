import pytest

from aspectra.system.atomic import replacing, replacing_folder


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_file_is_replaced_only_by_a_finished_one(tmp_path):
    def write(text, then):
        with replacing(tmp_path / "a") as partial:
            partial.write_text(text)
            then()

    write("old", lambda: None)
    with pytest.raises(ZeroDivisionError):
        write("new", lambda: 1 / 0)
    assert contents(tmp_path) == {"a": "old"}


def test_a_folder_gains_the_named_files_and_keeps_its_others(tmp_path):
    (tmp_path / "mine").write_text("kept")
    with replacing_folder(tmp_path, ["a"]) as staging:
        (staging / "a").write_text("new")
        (staging / "working").write_text("dropped")
        assert not (tmp_path / "a").exists()
    assert contents(tmp_path) == {"mine": "kept", "a": "new"}
