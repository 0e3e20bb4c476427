"""A board model's recent examples. They are also kept in files, so that a restart loses none."""

import math
from pathlib import Path

import numpy as np

from bandit_core.compiled.memory import Records
from bandit_core.support.archive import Format
from games.area import AreaDuel

from .board_play import example_type

FORMAT = Format("batch of training examples", version=1, most_megabytes=1024)
_RECENT_SHARE = 0.4  # older games were played by a weaker model
_MOST_BYTES = 2**30


class BoardReplay:
    """The examples come in batches, each of one size of board."""

    def __init__(self, game: AreaDuel, seen: int) -> None:
        self._game, self._seen = game, seen
        self._batches, self._unsaved = list[Records](), list[Records]()
        self._files = list[tuple[Path, int]]()  # each with its number of examples

    def __len__(self) -> int:
        return sum(map(len, self._batches))

    def add(self, examples: Records) -> None:
        self._batches.append(examples)
        self._unsaved.append(examples)
        self._seen += len(examples)
        count, room = len(self), sum(batch.nbytes for batch in self._batches)
        while self._batches[1:] and (
            count - len(self._batches[0]) >= _RECENT_SHARE * self._seen or room > _MOST_BYTES
        ):
            oldest = self._batches.pop(0)
            count, room = count - len(oldest), room - oldest.nbytes

    def sample(self, count: int, rng: np.random.Generator) -> list[Records]:
        """Examples drawn at random: an array for each size."""
        ends = np.cumsum([len(batch) for batch in self._batches])
        places = rng.integers(ends[-1], size=count)
        numbers = ends.searchsorted(places, "right")
        pairs = zip(numbers.tolist(), (places - ends[numbers]).tolist(), strict=True)
        return _by_size([self._batches[number][place:][:1] for number, place in pairs])

    def save(self, folder: Path) -> None:
        """Write the new examples to a file, and delete the files that have only stale ones."""
        if self._unsaved:
            folder.mkdir(exist_ok=True)
            file, sizes = folder / f"{self._seen:012}.npz", _by_size(self._unsaved)
            FORMAT.write(file, {}, {str(math.isqrt(e["owners"].shape[1])): e for e in sizes})
            self._files.append((file, sum(map(len, sizes))))
            self._unsaved = []
        while self._files and sum(count for _, count in self._files[1:]) >= len(self):
            self._files.pop(0)[0].unlink(missing_ok=True)

    def load(self, folder: Path) -> None:
        """Read the files of the run so far. Any later ones are another run's, and are deleted."""
        for file in sorted(folder.glob("[0-9]" * 12 + ".npz")):
            if int(file.stem) > self._seen:
                file.unlink()
                continue
            batches = [self._checked(file, *each) for each in FORMAT.read(file)[1].items()]
            self._batches += batches
            self._files.append((file, sum(map(len, batches))))

    def _checked(self, file: Path, size: str, stored: np.ndarray) -> Records:
        """Compiled code trusts every feature."""
        is_sound = size.isdecimal() and 0 < int(size) ** 2 < self._game.max_actions
        is_sound = is_sound and stored.dtype == example_type(self._game, int(size))
        if not (
            is_sound
            and stored.ndim == 1
            and stored["features"].max(initial=0) < self._game.point_feature_count
            and all(np.isfinite(stored[name]).all() for name in stored.dtype.names or ())
        ):
            raise ValueError(f"{file} is damaged: delete it, and the run goes on without it")
        return stored


def _by_size(batches: list[Records]) -> list[Records]:
    groups = dict[int, list[Records]]()
    for batch in batches:
        groups.setdefault(batch.itemsize, []).append(batch)
    # Joining arrays of records is slow, since numpy compares their fields each time.
    return [np.frombuffer(b"".join(each.data for each in g), g[0].dtype) for g in groups.values()]
