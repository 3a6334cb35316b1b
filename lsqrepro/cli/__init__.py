"""The command line, and everything that writes files."""

import sys


def hide_rfc3987_syntax() -> None:
    """Make an optional parser look absent. Call this only in a process that we started.

    Where JupyterLab is installed, nbformat imports it through jsonschema, which takes a second.
    """
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
