"""Pages of compiler output, cut down to the user's line and the reason."""

import linecache
import re
from pathlib import Path

from .origin import is_users_file

_PLACE = re.compile(r'File "([^"]+)", line (\d+)')
# What Numba writes as it goes into each function that is called. The reason follows the last.
_STEP = re.compile(
    r"Failed in \w+ mode pipeline \(step: [^)]*\)\s*"
    r"|call_template.*\n.*\n.*specific error:\s*\w+: "
    r"|- Resolution failure for literal arguments:\s*"
)
_REASON_ENDS = re.compile(
    r"\n\s*(There are \d+ cand|During:|- Resolution|File \"|raised from|For argument)"
)


class CompileError(ValueError):
    """A user's game or rule uses something that cannot be compiled."""

    def __init__(self, *refusals: str) -> None:
        super().__init__(*refusals)
        #: All that were found. The message is the first.
        self.refusals = list(refusals)

    def __str__(self) -> str:
        more = len(self.refusals) - 1
        return self.refusals[0] + (f" (`uct check` lists {more} more)" if more else "")


def explained(error: Exception) -> CompileError:
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    if wrong_type := re.search(r"wrong type: .*", text):  # from `as_scores` or `as_arm`
        return CompileError(wrong_type[0])
    reason = " ".join(_REASON_ENDS.split(_STEP.split(text)[-1])[0].split())[:300]
    if "NRT required" in reason:
        reason = "compiled code cannot make lists, arrays or text"
    places = [(Path(file), int(line)) for file, line in _PLACE.findall(text)]
    for file, line in [place for place in places if is_users_file(place[0])] or places:
        while linecache.getline(str(file), line).lstrip().startswith("@"):
            line += 1
        lines = linecache.getlines(str(file))[:line]
        function = [*re.findall(r"(?m)^\s*def (\w+)", "".join(lines)), "the code"][-2:][0]
        source = "".join(lines[-1:]).strip()
        return CompileError(f"cannot compile {function}, {file} line {line}, `{source}`: {reason}")
    return CompileError(f"cannot compile: {reason}")
