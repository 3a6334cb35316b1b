"""Set up .venv from the pinned versions, then run one job. Needs only Python 3.15.

python reproduce.py [run options]   execute the notebooks and compare with the paper
python reproduce.py test            run the tests
python reproduce.py lint            run ruff and mypy
python reproduce.py lab             open the notebooks in JupyterLab
python reproduce.py refresh [NN]    rewrite the committed outputs, of all notebooks or some
python reproduce.py install EXTRA   only set up: book, formats, grading, lab, replicate, test
python reproduce.py COMMAND ...     any other lsqrepro command: fit, sweep, book, handout
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

MIN_PYTHON = (3, 15)
ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
LOCK_FILE = ROOT / "requirements.lock"
OWNERSHIP_MARKER = VENV / "made-by-reproduce.txt"
EXTRAS = {"book", "formats", "grading", "lab", "replicate", "test"}
COMMANDS = {"run", "fit", "sweep", "book", "handout"}
WORKER_COUNT = min((os.cpu_count() or 1) + 1, 4)  # one extra, since tests wait for kernels

# Each job's extras, and the modules that it runs in the checkout.
JOBS = {
    "test": (EXTRAS - {"replicate"}, [["pytest", f"--numprocesses={WORKER_COUNT}"]]),
    "lint": (["test"], [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]),
    "lab": (["lab"], [["jupyterlab", "--notebook-dir=.", "notebooks/00_overview.ipynb"]]),
    "refresh": ([], [["lsqrepro.cli.refresh"]]),
}


def is_venv_usable():
    """Check that .venv starts, and was created by the running interpreter."""
    if not PYTHON.exists():
        return False
    compare_versions = f"import sys; sys.exit(sys.version != {sys.version!r})"
    return subprocess.call([PYTHON, "-c", compare_versions], stderr=subprocess.DEVNULL) == 0


def reset_venv():
    """Leave an empty, marked .venv. One without the marker may hold the user's files."""
    if OWNERSHIP_MARKER.exists():
        print("This Python cannot use .venv, so it is created again.", file=sys.stderr)
        shutil.rmtree(VENV.resolve())
    elif VENV.is_file() or any(VENV.glob("*")):
        sys.exit(
            f"This Python cannot use {VENV}, and it may hold files of yours, so it was not "
            "modified. Rename or delete it, or run this with the Python that created it."
        )
    VENV.resolve().mkdir(exist_ok=True)
    OWNERSHIP_MARKER.write_text("reproduce.py empties this directory for another Python.\n")


def install_project(extras):
    """Install only if the interpreter, the pins, the extras or the checkout's path changed."""
    inputs = LOCK_FILE.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)
    required = {hashlib.sha256(inputs).hexdigest(), *extras}
    stamp_file = VENV / "installed.txt"
    installed = set(stamp_file.read_text().split()) if stamp_file.exists() else set()
    if not is_venv_usable():
        reset_venv()
    elif required <= installed:
        return
    print("Installing the pinned versions into .venv; this takes about a minute.", file=sys.stderr)
    extras = sorted({*extras, *(installed & EXTRAS)})
    project = f".[{','.join(extras)}]" if extras else "."
    create_venv = [sys.executable, "-m", "venv", VENV]
    # Most installed modules are never imported. The others are compiled on first use.
    pip_options = ["--quiet", "--no-compile", "--constraint", LOCK_FILE.name]
    pip_install = [PYTHON, "-m", "pip", "install", *pip_options, "-e", project]
    for command in (create_venv, pip_install):
        if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
            sys.exit("The set-up failed; the cause is above. Run the same command to try again.")
    stamp_file.write_text(" ".join({*required, *extras}))


def run_module(arguments, cwd=None):
    # Ctrl-C reaches the child process too, which must be left to clean up.
    signal.signal(signal.SIGINT, lambda *_: None)
    # After --no-compile, every kernel would otherwise compile its libraries again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    return subprocess.call([PYTHON, "-m", *arguments], cwd=cwd)


def main(arguments):
    if sys.version_info < MIN_PYTHON:
        return f"lsqrepro needs Python 3.15 or newer, and this is {sys.version.split()[0]}."
    if arguments in (["-h"], ["--help"]):
        return print(__doc__)
    if arguments[:1] == ["install"]:
        extras = set(arguments[1:])
        if not extras <= EXTRAS:
            return f"Choose extras from: {', '.join(sorted(EXTRAS))}."
        return install_project(extras)
    if not arguments or arguments[0] not in {*JOBS, *COMMANDS}:
        arguments = ["run", *arguments]
    job, *options = arguments
    if ccpp_path := os.environ.get("LSQREPRO_CCPP"):  # kernels start in other directories
        os.environ["LSQREPRO_CCPP"] = str(Path(ccpp_path).expanduser().absolute())
    if job in COMMANDS:
        install_project(["book"] if job == "book" else [])
        return run_module(["lsqrepro", *arguments])
    extras, modules = JOBS[job]
    install_project(extras)
    return max(abs(run_module([*module, *options], ROOT)) for module in modules)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
