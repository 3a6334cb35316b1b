"""Execute notebooks through papermill in a process pool, and leave no kernel running.

Each notebook gets a fresh kernel from a worker. To cancel the run, any process creates the file
`stop` in the temporary directory, and each worker then kills its kernel.
"""

import logging
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

import psutil

# Only the workers need these.
lazy import papermill

from lsqrepro.cli import hide_rfc3987_syntax, signals
from lsqrepro.cli.notebooks import Notebook
from lsqrepro.errors import RunError
lazy from lsqrepro.cli.kernel_manager import IsolatedKernelManager

_MAX_WORKERS = 4  # each kernel holds its own copy of the data
_SLOWEST_NOTEBOOKS = ("11", "12", "10")  # submitted first, to balance the load
_SINGLE_THREADED = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_STOP_FILE = "stop"


def execute_notebooks(
    notebooks: dict[str, Notebook],
    parameters: Mapping[str, dict[str, Any]],
    timeout: int | None = None,
    on_submitted: Callable[[], None] = lambda: None,
) -> None:
    """Replace each value of `notebooks` by its executed copy, even if execution fails.

    `timeout` is in seconds per cell. `on_submitted` runs here while the workers execute.
    """
    # One more than the CPUs, since each worker waits for its kernel to start.
    worker_count = min((os.process_cpu_count() or 1) + 1, _MAX_WORKERS)
    context = multiprocessing.get_context("spawn")
    failures = []
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temp_directory,
        signals.use_handler(lambda *_: Path(temp_directory, _STOP_FILE).touch()),
        ProcessPoolExecutor(worker_count, context, _init_worker, (temp_directory,)) as pool,
    ):
        stop_file = Path(temp_directory, _STOP_FILE)
        try:
            # Workers inherit SIG_IGN, so Ctrl-C cannot interrupt their imports.
            with signals.use_handler(signal.SIG_IGN, signals.TERMINAL_SIGNALS):
                futures = [
                    pool.submit(_run_job, name, notebooks[name], parameters.get(name), timeout)
                    for name in sorted(notebooks, key=lambda n: n[:2] not in _SLOWEST_NOTEBOOKS)
                ]
            on_submitted()
            for future in as_completed(futures):
                name, notebooks[name], failure = future.result()
                if failure:
                    failures.append(failure)
                elif not stop_file.exists():
                    print(f"  done  {name}", file=sys.stderr)
        except BrokenProcessPool:
            if not stop_file.exists():
                failures.append("A worker process was killed. The system may be out of memory.")
        finally:
            was_stopped = stop_file.exists()
            stop_file.touch()
    if failures:
        raise RunError(failures[0])
    if was_stopped:
        raise KeyboardInterrupt


def _init_worker(temp_directory: str) -> None:
    for signum in signals.TERMINAL_SIGNALS:  # on Windows, SIG_IGN is not inherited
        signal.signal(signum, signal.SIG_IGN)
    hide_rfc3987_syntax()
    Thread(target=_run_watchdog, args=[Path(temp_directory, _STOP_FILE)], daemon=True).start()
    logging.getLogger("papermill").disabled = True  # the parent process reports failures
    # Kernels load neither the user's IPython startup scripts nor modules in their directory.
    os.environ.update(_SINGLE_THREADED, IPYTHONDIR=tempfile.mkdtemp(dir=temp_directory))
    if ccpp_path := os.environ.get("LSQREPRO_CCPP"):
        os.environ["LSQREPRO_CCPP"] = str(Path(ccpp_path).expanduser().absolute())
    os.chdir(temp_directory)


def _run_watchdog(stop_file: Path) -> None:
    """Kill the kernel once `stop_file` exists, and this worker too if its parent has died."""
    parent = multiprocessing.parent_process()
    while True:
        time.sleep(0.1)
        is_orphaned = not (parent and parent.is_alive())
        if is_orphaned or stop_file.exists():
            with suppress(psutil.Error):
                for kernel in psutil.Process().children(recursive=True):
                    kernel.kill()
        if is_orphaned:
            os._exit(1)


def _run_job(
    name: str, notebook: Notebook, parameters: dict[str, Any] | None, timeout: int | None
) -> tuple[str, Notebook, str | None]:
    """Execute `notebook` in a worker. Return `name`, the executed copy and any error message."""
    stop_file = Path(_STOP_FILE)
    if stop_file.exists():
        return name, notebook, None
    # Record nbclient's hooks: papermill returns nothing if a kernel dies, and accepts sys.exit(0).
    state: dict[str, Any] = {"notebook": notebook, "cell_index": 0}
    hooks = dict.fromkeys(["on_notebook_start", "on_cell_start", "on_cell_error"], state.update)
    cause = None
    try:
        papermill.execute_notebook(
            notebook,
            None,
            parameters,
            kernel_name="python3",
            kernel_manager_class=IsolatedKernelManager,
            execution_timeout=timeout,
            progress_bar=False,
            record_timing=False,
            coalesce_streams=True,
            shutdown_kernel="immediate",
            **hooks,
        )
    except TimeoutError:
        cause = f"it timed out after {timeout} s. Increase --timeout."
    except Exception as error:
        cause = str(error)
    if reply := state.get("execute_reply"):
        cause = "{ename}: {evalue}".format(**reply["content"])

    executed = papermill.execute.remove_error_markers(state["notebook"])  # they shift cell indices
    paths = dict.fromkeys(["input_path", "output_path"], f"{name}.ipynb")
    executed.metadata.setdefault("papermill", {}).update(paths)
    if cause is None or stop_file.exists():  # a kernel that the watchdog killed has not failed
        return name, executed, None
    stop_file.touch()
    return name, executed, f"{name} failed at cell {state['cell_index'] + 1}: {cause}"
