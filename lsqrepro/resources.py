"""Paths of the notebooks and data files, in an installed package or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
INSTALLED = (_PACKAGE / "files").is_dir()
ROOT = _PACKAGE / "files" if INSTALLED else _PACKAGE.parent
NOTEBOOKS = ROOT / "notebooks"
DATA = ROOT / "data"
