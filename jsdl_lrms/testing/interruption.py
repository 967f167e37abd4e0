"""Turns the signals that would end a process at once into an exception, so that its jobs are cancelled."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def heeding_termination(interrupt: Callable[[int], object]) -> Iterator[None]:
    """Only the first TERM or HUP interrupts: `timeout` and a closing terminal send two.

    One that is ignored, as under nohup, or has a handler already, is left so.
    """
    numbers = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) is signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        # Python lets no other set a handler.
        numbers = []
    is_first = True

    def heed(number: int, _: object) -> None:
        nonlocal is_first
        if is_first:
            is_first = False
            interrupt(number)

    for number in numbers:
        signal.signal(number, heed)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
