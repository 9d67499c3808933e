"""Waits in each of Python's ways for so many milliseconds, and prints whether each took that long."""

import asyncio
import contextlib
import queue
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable

LENGTH = int(sys.argv[1]) / 1000


def wait_in_queue() -> None:
    with contextlib.suppress(queue.Empty):
        queue.Queue[int]().get(timeout=LENGTH)


def wait_for_alarm() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    signal.setitimer(signal.ITIMER_REAL, LENGTH)
    signal.sigwait([signal.SIGALRM])


WAITS: dict[str, Callable[[], object]] = {
    "sleep": lambda: time.sleep(LENGTH),
    "event": lambda: threading.Event().wait(LENGTH),
    "queue": wait_in_queue,
    "selector": lambda: selectors.DefaultSelector().select(LENGTH),
    "asyncio": lambda: asyncio.run(asyncio.sleep(LENGTH)),
    "alarm": wait_for_alarm,
    "child": lambda: subprocess.run(["sleep", str(LENGTH)], check=True),
}

for name, wait in WAITS.items():
    began = time.monotonic()
    wait()
    print(name, str(-0.005 < time.monotonic() - began - LENGTH < 600).lower())
