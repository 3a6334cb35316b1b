"""An interrupt during an import is deferred."""

import subprocess
import sys

import pytest

# Raises SIGINT in a finalizer, where an exception is lost, when the module argv[1] is imported.
SCRIPT = """
import signal, sys, weakref
from lsqrepro.cli.main import main

class Trigger:
    def find_spec(self, name, *_):
        if name == module_name:
            sys.meta_path.remove(self)
            weakref.finalize(Trigger(), signal.raise_signal, signal.SIGINT)

module_name = sys.argv.pop(1)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Trigger())
sys.exit(main())
"""


@pytest.mark.parametrize(
    ("module", "command"), [("pandas", "run 07"), ("matplotlib", "run 07"), ("pandas", "sweep")]
)
def test_interrupt_during_import_exits_with_130(tmp_path, module, command):
    arguments = [sys.executable, "-c", SCRIPT, module, *command.split(), "--data", "synthetic"]
    process = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert process.returncode == 130
    assert "Traceback" not in process.stderr
