"""Publishing an output directory never loses a file."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cli.command_helpers import publish_text, read_files
from lsqrepro.cli.output_directory import AtomicOutputDirectory
from lsqrepro.errors import InputError, RunError


def read_texts(parent):
    """Map each subdirectory's name to the text of its results.json."""
    return {path.parent.name: path.read_text() for path in parent.glob("*/results.json")}


@pytest.mark.parametrize("filename", ["notes.txt", "results.json", "deep/notes.txt"])
def test_directory_with_user_file_is_rejected(tmp_path, filename):
    destination = publish_text("run", tmp_path / "out")
    (destination / filename).parent.mkdir(exist_ok=True)
    (destination / filename).write_text("mine")
    original_files = read_files(destination)
    with pytest.raises(InputError, match="did not write"):
        publish_text("run", destination)
    assert read_files(destination) == original_files


def test_directory_of_other_command_is_rejected(tmp_path):
    with pytest.raises(InputError, match="did not write"):
        publish_text("book", publish_text("run", tmp_path / "out"))


def test_file_added_during_run_is_kept_with_results(tmp_path):
    with AtomicOutputDirectory("run", tmp_path / "out") as staging:
        (staging.path / "results.json").write_text("new")
        (tmp_path / "out").mkdir()
        (tmp_path / "out" / "notes.txt").write_text("mine")
        with pytest.raises(RunError, match="out-001"):
            staging.publish()
    assert (tmp_path / "out" / "notes.txt").exists()
    assert (tmp_path / "out-001" / "results.json").read_text() == "new"


@pytest.mark.parametrize("command", ["run", "sweep", "book"])
def test_earlier_output_is_backed_up_except_for_book(tmp_path, command):
    for text in ("a", "a", "c"):
        destination = publish_text(command, tmp_path / "out", text)
        (destination / ".DS_Store").write_text("Finder metadata")
    backups = {} if command == "book" else {"out-earlier-001": "a", "out-earlier-002": "a"}
    assert read_texts(tmp_path) == {"out": "c"} | backups


def test_concurrent_publishing_loses_nothing(tmp_path):
    def try_publish(staging):
        try:
            staging.publish()
        except RunError as error:  # the destination was replaced during its validation
            assert "The new results are in" in str(error)

    stagings = [AtomicOutputDirectory("run", tmp_path / "out").__enter__() for _ in range(20)]
    for index, staging in enumerate(stagings):
        (staging.path / "results.json").write_text(str(index))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(try_publish, stagings))
    assert sorted(map(int, read_texts(tmp_path).values())) == list(range(20))
    assert "out" in read_texts(tmp_path)
    assert not list(tmp_path.glob(".partial*"))


def test_concurrent_publishing_takes_consecutive_numbers(tmp_path, in_tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda index: publish_text("run", None, str(index)), range(20)))
    texts = read_texts(tmp_path / "runs")
    assert sorted(texts) == [f"{number:03}" for number in range(1, 21)]
    assert len(set(texts.values())) == 20


def deny_renaming(monkeypatch, prefix, count=10**6):
    """Fail the next `count` renames of a directory named with `prefix`, as Windows may."""
    original_rename = Path.rename
    denials = iter(range(count))

    def rename_or_deny(directory, target):
        if directory.name.startswith(prefix) and next(denials, None) is not None:
            raise PermissionError(13, "Access is denied", str(directory))
        return original_rename(directory, target)

    monkeypatch.setattr(time, "sleep", lambda _: None)
    monkeypatch.setattr(Path, "rename", rename_or_deny)


@pytest.mark.parametrize("prefix", [".partial", "out"])
def test_denied_rename_is_retried(tmp_path, monkeypatch, prefix):
    publish_text("run", tmp_path / "out")
    deny_renaming(monkeypatch, prefix, count=5)
    publish_text("run", tmp_path / "out", "later")
    assert read_texts(tmp_path) == {"out": "later", "out-earlier-001": "earlier"}


@pytest.mark.parametrize("prefix", [".partial", "out"])
def test_rename_timeout_keeps_results_and_names_them(tmp_path, monkeypatch, prefix):
    publish_text("run", tmp_path / "out")
    deny_renaming(monkeypatch, prefix)
    with pytest.raises(RunError) as error:
        publish_text("run", tmp_path / "out", "later")
    texts = read_texts(tmp_path)
    assert texts.pop("out") == "earlier"
    ((name, text),) = texts.items()
    assert text == "later"
    assert name in str(error.value)
