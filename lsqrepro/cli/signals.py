"""Handle Ctrl-C, a closed terminal and `kill`, which all ask a command to stop."""

import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Timer
from traceback import walk_stack
from types import FrameType
from typing import Any

TERMINAL_SIGNALS = [signum for signum in signal.Signals if signum.name in ("SIGINT", "SIGHUP")]
_STOP_SIGNALS = [*TERMINAL_SIGNALS, signal.SIGTERM]


@contextmanager
def use_handler(handler: Any, signums: Iterable[int] = _STOP_SIGNALS) -> Iterator[None]:
    """Install `handler` for the block. A signal that is ignored, as under nohup, stays ignored."""
    enabled = [signum for signum in signums if signal.getsignal(signum) != signal.SIG_IGN]
    previous_handlers = {signum: signal.signal(signum, handler) for signum in enabled}
    try:
        yield
    finally:
        for signum, previous_handler in previous_handlers.items():
            signal.signal(signum, previous_handler)


def raise_interrupt(signum: int, frame: FrameType | None) -> None:
    """Raise KeyboardInterrupt, but not during an import, where it may be lost or crash Python."""
    if not any("importlib._bootstrap" in f.f_code.co_filename for f, _ in walk_stack(frame)):
        raise KeyboardInterrupt
    Timer(0.01, signal.raise_signal, [signum]).start()
