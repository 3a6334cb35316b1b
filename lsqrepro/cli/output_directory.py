"""Output directories that appear atomically, and never overwrite a user's file."""

import hashlib
import json
import re
import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path

from lsqrepro.errors import InputError, RunError

MANIFEST = ".lsqrepro.json"
_FILE_MANAGER_METADATA = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini")
_RETRY_INTERVAL = 0.25  # seconds


class AtomicOutputDirectory:
    """A context manager: write into `path`, then call `publish`, or the files are deleted.

    `command` is "run", "sweep" or "book". A `destination` of None is the next number in runs/.
    """

    def __init__(self, command: str, destination: Path | None) -> None:
        self.command = command
        self.destination = destination and destination.expanduser().resolve()
        parent = self.destination.parent if self.destination else Path("runs").resolve()
        self.path = parent / f".partial-{uuid.uuid4().hex[:8]}"
        self.backups: list[Path] = []  # where `publish` moved earlier results
        self._delete_on_exit = True

    def __enter__(self) -> AtomicOutputDirectory:
        if self.destination:
            if Path.cwd().is_relative_to(self.destination):
                raise InputError(
                    f"{self.destination} contains the working directory. Choose another --out."
                )
            self._validate_replaceable(self.destination)
        self.path.mkdir(parents=True)
        return self

    def __exit__(self, *_: object) -> None:
        if self._delete_on_exit:
            shutil.rmtree(self.path, ignore_errors=True)

    def publish(self) -> Path:
        """Write the manifest, move the files to their destination, and return it."""
        self._delete_on_exit = False
        hashes = {name: _hash_file(path) for name, path in _list_files(self.path).items()}
        manifest = {"kind": self.command, "sha256": hashes}
        (self.path / MANIFEST).write_text(json.dumps(manifest, indent=1))
        if (destination := self.destination) is None:
            return self.save_numbered("" if self.command == "run" else f"{self.command}-")
        try:
            while not _try_rename(self.path, destination):
                with suppress(FileNotFoundError):  # a concurrent run has just moved it
                    self._validate_replaceable(destination)
                    backup = _rename_numbered(destination, f"{destination.name}-earlier-")
                    self.backups.append(backup)
        except (InputError, OSError) as error:
            for backup in self.backups:
                _try_rename(backup, destination)
            fallback = self.save_numbered(f"{destination.name}-")
            raise RunError(f"{error}\nThe new results are in {fallback}.") from None
        while self.command == "book" and self.backups:  # a book can be rebuilt
            shutil.rmtree(self.backups.pop(), ignore_errors=True)
        return destination

    def save_numbered(self, prefix: str) -> Path:
        """Rename `path` to `prefix` and the next unused number, and return the new path."""
        self._delete_on_exit = False
        try:
            return _rename_numbered(self.path, prefix)
        except OSError as error:
            raise RunError(f"{error}\nThe new results are still in {self.path}.") from None

    def _validate_replaceable(self, directory: Path) -> None:
        """Raise InputError unless this command wrote every file in `directory`, as it is now."""
        if directory.is_file():
            raise InputError(f"{directory} is a file, not a directory.")
        hashes: dict[str, str] = {}
        with suppress(OSError, ValueError, KeyError, TypeError):
            manifest = json.loads((directory / MANIFEST).read_text())
            hashes = dict(manifest["sha256"]) if manifest["kind"] == self.command else {}
        for name, path in _list_files(directory).items():
            if name not in hashes or path.is_symlink() or _hash_file(path) != hashes[name]:
                raise InputError(
                    f"{directory} contains {name}, which `lsqrepro {self.command}` did not write "
                    "or which has changed since. Nothing was modified. Choose another --out."
                )


def _try_rename(directory: Path, target: Path, timeout: float = 6.0) -> bool:
    """Return False if `target` exists. Retry while Windows denies it because a file is open."""
    try:
        directory.rename(target)
    except OSError as error:
        if target.exists():
            return False
        if not isinstance(error, PermissionError) or timeout <= 0:
            raise
        time.sleep(_RETRY_INTERVAL)
        return _try_rename(directory, target, timeout - _RETRY_INTERVAL)
    return True


def _rename_numbered(directory: Path, prefix: str) -> Path:
    pattern = re.compile(rf"{re.escape(prefix)}(\d+)")
    while True:  # a concurrent run may take the same number
        matches = (pattern.fullmatch(path.name) for path in directory.parent.iterdir())
        number = 1 + max((int(match[1]) for match in matches if match), default=0)
        if _try_rename(directory, target := directory.with_name(f"{prefix}{number:03}")):
            return target


def _list_files(directory: Path) -> dict[str, Path]:
    """Map the relative name of each file and symbolic link in `directory` to its path."""
    return {
        path.relative_to(directory).as_posix(): path
        for path in sorted(directory.rglob("*"))
        if path.is_symlink() or not path.is_dir()
        if path.name != MANIFEST and not _FILE_MANAGER_METADATA.fullmatch(path.name)
    }


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
