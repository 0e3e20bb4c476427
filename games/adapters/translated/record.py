"""What has been compared of a game's machine code. It is cached with the code."""

import hashlib
import json
import re
import weakref
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bandit_core.compiled import cache
from bandit_core.compiled.translation.files import text_of
from bandit_core.compiled.translation.program import Program

#: A branch that has been compared in fewer calls has seldom been checked.
ENOUGH = 8
_FILE = re.compile(r", (.*?) line \d+, `")
_RECENT = 0.1  # the weight of the last call in `call_seconds`
_records: weakref.WeakKeyDictionary[Program, "Record"] = weakref.WeakKeyDictionary()


class Record:
    def __init__(self) -> None:
        #: For each branch, the number of compared calls that have run it.
        self.counts = np.zeros(0, np.int64)
        #: About how long it takes to compare a call; and the time that the guard has to spare.
        self.call_seconds = self.credit = 0.0
        #: The message, once a difference has been found.
        self.difference = ""
        #: The bits that its integers needed in the first check; or 0 before that.
        self.bits = 0
        self.has_news = False
        self.digests: list[str] = []  # of each version of the code, which new kinds of state bring

    def count(self, branches: NDArray[np.intp], seconds: float) -> None:
        self.has_news = self.has_news or bool((self.counts[branches] < ENOUGH).any())
        self.counts[branches] += 1
        self.call_seconds += (seconds - self.call_seconds) * (_RECENT if self.call_seconds else 1)

    def read(self, program: Program) -> None:
        """Take up what is known of the code as it is now."""
        self.digests.append(program.digest)
        self.counts = np.zeros(len(program.branches), np.int64)
        stored = json.loads(cache.read(f"checked-{program.digest}") or "{}")
        # An edit that mends a difference may leave the machine code as it was.
        if not stored or (stored["difference"] and stored["sources"] != _sources(program)):
            return
        self.bits, self.call_seconds = stored["bits"], stored["call_seconds"]
        self.difference = self.difference or stored["difference"]
        if len(stored["counts"]) == len(self.counts):
            self.counts[:] = stored["counts"]

    def write(self, program: Program, digests: list[str]) -> None:
        """The counts go only with the present code, and all else with each of `digests` too."""
        stored = {"bits": self.bits, "call_seconds": self.call_seconds}
        sources = self.difference and _sources(program)
        for digest in dict.fromkeys([*digests, self.digests[-1]]):
            counts = self.counts.tolist() if digest == self.digests[-1] else []
            own = {"counts": counts, "difference": self.difference, "sources": sources}
            cache.write(f"checked-{digest}", json.dumps(stored | own).encode())
        self.has_news = False


def record_of(program: Program) -> Record:
    record = _records.get(program) or _records.setdefault(program, Record())
    if record.digests[-1:] != [program.digest]:
        record.read(program)
    return record


def _sources(program: Program) -> str:
    """A digest of the game's files, and of those that compare it."""
    files = {found[1] for place in program.branches if (found := _FILE.search(place))}
    files.update(map(str, Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(
        repr([(file, text_of(file)) for file in sorted(files)]).encode()
    ).hexdigest()
