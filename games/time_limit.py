"""Ends a check on a user's game when its time is up, even in the middle of one slow call."""

import ctypes
import threading
from collections.abc import Callable

from bandit_core.compiled.kernels import global_compiler_lock

_AGAIN_SECONDS = 0.1  # in case the user's code has swallowed the exception
_raise_in = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_ulong, ctypes.py_object)(
    ("PyThreadState_SetAsyncExc", ctypes.pythonapi)
)


class _TimeIsUp(BaseException):
    """Leaves the work as Ctrl-C does, past any `except Exception` in a user's code."""


class _Alarm(threading.Thread):
    def __init__(self, seconds: float) -> None:
        super().__init__(daemon=True)
        self.is_set, self.waiting = True, threading.Lock()
        self._seconds, self._worker = max(seconds, 0), threading.get_ident()
        self.waiting.acquire()

    def run(self) -> None:
        while not self.waiting.acquire(timeout=self._seconds):
            with global_compiler_lock:  # a compiler must not be left half way
                if not self.is_set:
                    return
                _raise_in(self._worker, _TimeIsUp)
            self._seconds = _AGAIN_SECONDS


def ends_within(seconds: float, work: Callable[[], object]) -> bool:
    """Do `work` for at most that long, and say whether it came to its end.

    It may be left at any line, so whatever must be undone afterwards belongs outside it. Translated
    code is left too, the next time that it looks for Ctrl-C.
    """
    alarm = _Alarm(seconds)
    try:
        try:
            alarm.start()
            work()
        finally:
            alarm.is_set = False
            alarm.waiting.release()
    except _TimeIsUp:
        return False
    return True
