"""Failures and signals lose no result and leave no process. Tiny notebooks fail on demand."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from nbformat import v4

import lsqrepro
from cli.command_helpers import make_notebook, publish_text, read_files, read_results
from helpers import execute_cells
from lsqrepro.cli import execution, notebooks
from lsqrepro.cli.main import main
from lsqrepro.errors import RunError

RUN_ARGUMENTS = ["run", "--data", "synthetic", "--k", "4"]
SLEEP = "import time; time.sleep(99)"
# Runs the command on the notebooks in the directory argv[1].
SCRIPT = """
import pathlib, sys
from lsqrepro import resources
resources.NOTEBOOKS = pathlib.Path(sys.argv.pop(1))
from lsqrepro.cli import results
from lsqrepro.cli.main import main
results.write_figure_1 = lambda *_: None  # it would double the time
sys.exit(main())
"""


def write_notebook(tmp_path, code, parameters="k = 4"):
    """Write a notebook that saves its kernel's pid and runs `code`, in a new directory."""
    directory = tmp_path / f"source {len(list(tmp_path.iterdir()))}"
    directory.mkdir()
    save_pid = f"import os; open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid()))"
    sources = [save_pid, "print('before')", code, "print('after')"]
    notebook = make_notebook(*sources, parameters=parameters)
    notebook.cells[-1].outputs = [v4.new_output("stream", text="stale")]
    path = directory / "00_tiny.ipynb"
    path.write_bytes(notebooks.serialize_notebook(notebook))
    return path


@pytest.fixture
def run_code(tmp_path, in_tmp_path, no_figure_1, monkeypatch, capfd):
    """run_code(code, *options) calls `lsqrepro run` here, and returns its exit code and stderr."""

    def call_run(code, *options, parameters="k = 4"):
        path = write_notebook(tmp_path, code, parameters)
        monkeypatch.setattr(notebooks, "find_notebooks", lambda _: [path])
        return main([*RUN_ARGUMENTS, *options]), capfd.readouterr().err

    return call_run


def start_run(tmp_path, code, *options):
    directory = write_notebook(tmp_path, code).parent
    return subprocess.Popen(
        [sys.executable, "-c", SCRIPT, directory, *RUN_ARGUMENTS, *options],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,  # as a shell gives each command its own process group
    )


def start_sleeping_run(tmp_path):
    """Return a run whose kernel is in a long cell, and its descendant processes."""
    if sys.platform == "win32":
        pytest.skip("Windows cannot send these signals")
    marker = tmp_path / "sleeping"
    process = start_run(tmp_path, f"open({str(marker)!r}, 'w'); {SLEEP}", "--out", "out")
    wait_until(marker.exists)
    return process, psutil.Process(process.pid).children(recursive=True)


def wait_for_exit(process):
    _, stderr = process.communicate(timeout=120)
    return process.returncode, stderr


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("the condition was still false after 60 s")


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_nothing_lost(tmp_path, original_files):
    assert read_files(tmp_path / "out") == original_files
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))
    assert not list(tmp_path.glob(".partial*"))
    saved = notebooks.read_notebook(tmp_path / "out-failed-001" / "notebooks" / "00_tiny.ipynb")
    assert saved.cells[3].outputs[0].text == "before\n"
    assert not saved.cells[-1].outputs
    assert not (tmp_path / "out-failed-001" / "results.json").exists()


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("os._exit(1)", "Kernel died"),
        ("raise SystemExit(0)", "SystemExit"),
        (SLEEP, "timed out after 3 s"),
    ],
)
def test_failure_is_reported_and_loses_nothing(tmp_path, run_code, code, cause):
    original_files = read_files(publish_text("run", tmp_path / "out"))
    exit_code, stderr = run_code(code, "--out", "out", "--timeout", "3" if code == SLEEP else "60")
    assert exit_code == 1
    assert "00_tiny failed at cell 5" in stderr
    assert cause in stderr
    assert "Traceback" not in stderr
    assert_nothing_lost(tmp_path, original_files)


@pytest.mark.parametrize(
    ("sender", "signal_name"), [("killpg", "SIGINT"), ("killpg", "SIGHUP"), ("kill", "SIGTERM")]
)
def test_interrupt_loses_nothing(tmp_path, sender, signal_name):
    """Ctrl-C and a closed terminal signal the process group, and `kill` only the command."""
    original_files = read_files(publish_text("run", tmp_path / "out"))
    process, descendants = start_sleeping_run(tmp_path)
    getattr(os, sender)(process.pid, getattr(signal, signal_name))
    exit_code, stderr = wait_for_exit(process)
    assert exit_code == 130
    if signal_name != "SIGHUP":  # a closed terminal shows nothing
        assert "Traceback" not in stderr
    assert_nothing_lost(tmp_path, original_files)
    wait_until(lambda: all(map(has_exited, descendants)))


def test_killed_command_leaves_no_process(tmp_path):
    process, descendants = start_sleeping_run(tmp_path)
    process.kill()
    wait_until(lambda: all(map(has_exited, descendants)))
    wait_for_exit(process)


def test_killed_worker_fails_run(tmp_path):
    process, descendants = start_sleeping_run(tmp_path)
    psutil.Process(int((tmp_path / "pid").read_text())).parent().kill()
    exit_code, stderr = wait_for_exit(process)
    assert exit_code == 1
    assert "was killed" in stderr
    assert "Traceback" not in stderr
    wait_until(lambda: all(map(has_exited, descendants)))


def test_interrupt_lets_on_submitted_return():
    """The callback draws figures, and matplotlib suppresses many exceptions."""
    completed = []
    batch = {"00": make_notebook(SLEEP)}

    def send_signal():
        signal.raise_signal(signal.SIGTERM)
        completed.append(True)

    with pytest.raises(KeyboardInterrupt):
        execution.execute_notebooks(batch, {}, on_submitted=send_signal)
    assert completed
    assert not batch["00"].cells[-1].execution_count


def test_failure_cancels_other_notebooks(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 1)
    batch = {f"0{n}": make_notebook(SLEEP, "1") for n in range(6)}
    batch["11"] = make_notebook("1 / 0")  # one of the slowest, which start first
    with pytest.raises(RunError, match="^11 failed at cell 2: ZeroDivisionError"):
        execution.execute_notebooks(batch, {})
    assert not any(batch[f"0{n}"].cells[-1].outputs for n in range(6))


def test_concurrent_runs_are_both_kept(tmp_path):
    processes = [start_run(tmp_path, code, "--out", "runs/a {b} 结果") for code in "12"]
    assert [wait_for_exit(process)[0] for process in processes] == [0, 0]
    names = sorted(directory.name for directory in (tmp_path / "runs").iterdir())
    assert names == ["a {b} 结果", "a {b} 结果-earlier-001"]
    saved = map(notebooks.read_notebook, tmp_path.glob("runs/*/notebooks/00_tiny.ipynb"))
    assert sorted(notebook.cells[4].source for notebook in saved) == ["1", "2"]


def test_kernel_reads_snapshot_and_notebook_records_original(tmp_path, run_code):
    path = tmp_path / "mine.csv"
    lsqrepro.load("synthetic")[:300].to_csv(path, index=False)
    code = f"import lsqrepro; lsqrepro.load(data)[:150].to_csv({str(path)!r}, index=False)\n"
    code += "len(lsqrepro.load(data)), os.path.basename(data), os.path.basename(tables)"
    options = ["--data", "mine.csv", "--out", "out"]
    assert run_code(code, *options, parameters="data = 'ccpp'\ntables = None")[0] == 0
    assert len(lsqrepro.load(path)) == 150
    results = read_results("out")
    assert results["rows"] == 300
    assert results["settings"]["data"] == str(path.resolve())
    saved = notebooks.read_notebook(tmp_path / "out/notebooks/00_tiny.ipynb")
    assert saved.cells[4].outputs[0].data["text/plain"] == "(300, 'mine.csv', 'tables')"
    injected, _ = execute_cells(saved.cells[1:2])
    assert injected["data"] == str(path.resolve())
    assert "tables" not in injected
    assert saved.metadata.papermill.parameters == {"data": str(path.resolve())}


def test_each_notebook_has_fresh_kernel(monkeypatch):
    monkeypatch.setattr(execution, "_MAX_WORKERS", 1)
    batch = {name: make_notebook("import os; print(os.getpid())") for name in "ab"}
    execution.execute_notebooks(batch, {})
    assert len({notebook.cells[-1].outputs[0].text for notebook in batch.values()}) == 2


def test_kernel_ignores_user_kernelspec_and_is_silent_on_tcp(tmp_path, run_code, monkeypatch):
    kernelspec = tmp_path / "jupyter" / "kernels" / "python3"
    kernelspec.mkdir(parents=True)
    (kernelspec / "kernel.json").write_text(json.dumps({"argv": ["none"], "display_name": "other"}))
    long_path = tmp_path / ("too long for a socket " * 4).strip()
    long_path.mkdir()
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setattr("tempfile.tempdir", str(long_path))
    code = f"import sys; assert os.path.samefile(sys.prefix, {sys.prefix!r})\n"
    code += "assert get_ipython().kernel.parent.transport == 'tcp'"
    assert run_code(code) == (0, "  done  00_tiny\n")


@pytest.mark.skipif(sys.platform == "win32", reason="processes do not inherit SIG_IGN")
def test_worker_ignores_sigint_during_startup(tmp_path, monkeypatch):
    interrupt = "if '--multiprocessing-fork' in sys.orig_argv: signal.raise_signal(signal.SIGINT)"
    (tmp_path / "sitecustomize.py").write_text(f"import signal, sys\n{interrupt}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    batch = {"00": make_notebook("print(k)")}
    execution.execute_notebooks(batch, {})
    assert batch["00"].cells[-1].outputs[0].text == "4\n"
