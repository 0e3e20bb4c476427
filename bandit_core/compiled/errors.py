"""Pages of compiler output, cut down to the user's line and the reason."""

import linecache
import re
import sysconfig
from pathlib import Path

from .functions import PACKAGES

_PROJECT = Path(__file__).parents[2]
_OURS = (*(_PROJECT / name for name in PACKAGES), Path(sysconfig.get_path("stdlib")))
_PLACE = re.compile(r'File "([^"]+)", line (\d+)')
_STEP = re.compile(r"Failed in \w+ mode pipeline \(step: [^)]*\)\s*")
_REASON_ENDS = re.compile(r"\n\s*(There are \d+ cand|During:|File \"|raised from|For argument)")


class CompileError(ValueError):
    """A user's game or rule uses something that Numba cannot compile."""


def explained(error: Exception) -> CompileError:
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    reason = " ".join(_REASON_ENDS.split(_STEP.split(text)[-1])[0].split())[:300]
    if "NRT required" in reason:
        reason = "compiled code cannot make lists, arrays or text"
    places = [(Path(file), int(line)) for file, line in _PLACE.findall(text)]
    for file, line in [place for place in places if _is_users(place[0])] or places:
        lines = linecache.getlines(str(file))[:line]
        function = [*re.findall(r"(?m)^\s*def (\w+)", "".join(lines)), "the code"][-2:][0]
        source = "".join(lines[-1:]).strip()
        return CompileError(f"cannot compile {function}, {file} line {line}, `{source}`: {reason}")
    return CompileError(f"cannot compile: {reason}")


def _is_users(file: Path) -> bool:
    file = file.resolve()
    return "numba" not in file.parts and not any(file.is_relative_to(ours) for ours in _OURS)
