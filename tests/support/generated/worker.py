"""A process that tries programs, and is replaced when one of them crashes it or hangs."""

import multiprocessing
import signal

from .trial import Finding, Verdict, trial

#: Machine code is never freed, so a process is replaced after this many programs.
_MOST_TRIALS = 1_000


def _serve(connection):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    connection.send("ready")
    while True:
        try:
            function, argument = connection.recv()
        except EOFError:
            return
        connection.send(function(argument))


class Worker:
    def __init__(self, seconds=60):
        self._seconds, self._process, self._trials = seconds, None, 0

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._stop()

    def call(self, function, argument):
        """`function(argument)`. A crash is an EOFError, and a hang is a TimeoutError."""
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._connection, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=[theirs], daemon=True)
            self._process.start()
            theirs.close()
            self._connection.recv()
        self._connection.send((function, argument))
        if not self._connection.poll(self._seconds):
            raise TimeoutError
        return self._connection.recv()

    def trial(self, source):
        self._trials += 1
        if self._trials % _MOST_TRIALS == 0:
            self._stop()
        try:
            return self.call(trial, source)
        except TimeoutError:
            self._stop()
            return Finding(Verdict.HANG, f"no result in {self._seconds} s")
        except (EOFError, ConnectionError):
            return Finding(Verdict.CRASH, f"exit code {self._stop()}")

    def _stop(self):
        """Gives the process's exit code."""
        if (process := self._process) is None:
            return None
        self._process = None
        self._connection.close()
        process.join(1)
        process.kill()
        process.join()
        return process.exitcode
