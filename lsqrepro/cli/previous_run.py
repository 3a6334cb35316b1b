"""`lsqrepro run --from`: the settings, columns and notebooks of a stored run."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lsqrepro.cli.notebooks import find_notebooks
from lsqrepro.cli.results import FORMAT
from lsqrepro.errors import InputError
from lsqrepro.io.column_selection import Dataset, select_columns
from lsqrepro.io.loading import Table
from lsqrepro.settings import Settings


class PreviousRun:
    """A stored run of any release, read from its directory or its results.json."""

    def __init__(self, run_path: Path) -> None:
        path = run_path if run_path.is_file() else run_path / "results.json"
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise ValueError("a newer lsqrepro wrote it. Upgrade to repeat it")
            self.settings = dict(stored.get("given", stored["settings"]))  # 0.1 has no "given"
            if (resolved := stored["settings"])["seed"] != self.settings["seed"]:
                # Where no k could be fitted, version 0.2 tried further seeds.
                self.settings |= {"k": resolved["k"], "seed": resolved["seed"]}
            self.sha256 = stored["data_sha256"]
            self.dropped_features = stored["dropped_features"]
            self.columns = [*stored["features"], *self.dropped_features, stored["target"]]
        except (OSError, ValueError, KeyError, TypeError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise InputError(f"Cannot read a run from {path}: {cause}.") from None
        self.notebook_numbers = [p.stem[:2] for p in find_notebooks([], path.parent / "notebooks")]

    def pin_columns(self, table: Table, settings: Settings, overrides: Collection[str]) -> Settings:
        """Set `target` and `features` to the stored columns, if `settings` now select others."""
        # Features that `settings` name need no pinning, and may be stored as dummy variables.
        required = self.columns[-1:] if settings.features else self.columns
        is_other_table = "data" in overrides and not set(required) <= set(table.frame)
        if "target" in overrides or is_other_table:
            return settings
        with suppress(InputError):
            if self._has_same_columns(select_columns(table, settings)):
                return settings
        *features, target = self.columns
        if self.dropped_features:  # results.json does not record their indices
            features.sort(key=lambda name: table.frame.columns.get_indexer([name])[0])
        return replace(settings, target=target, features=settings.features or tuple(features))

    def has_changed(self, data: Dataset, overrides: Collection[str]) -> bool:
        """Return whether `data` differ from the stored data, unless `overrides` chose others."""
        # Without an override, the columns still differ if a category has gained or lost a level.
        is_repeat = {"data", "target", "features"}.isdisjoint(overrides)
        return (is_repeat or self._has_same_columns(data)) and data.sha256 != self.sha256

    def _has_same_columns(self, data: Dataset) -> bool:
        *features, target = data.names
        return [*sorted(features, key=self.dropped_features.__contains__), target] == self.columns
