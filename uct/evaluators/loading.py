"""An evaluator from its name in a spec: `file.py:name`, or an ONNX file."""

import itertools
import operator
import os
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandit_core.support.checks import shown
from bandit_core.support.user_files import load_function, names_a_file

from .batch import Batch, EvaluatorFunction

_INPUT_TYPES = {"tensor(double)": np.float64, "tensor(float16)": np.float16}


def find_evaluator(wanted: object) -> EvaluatorFunction:
    if isinstance(wanted, str | os.PathLike):
        name = str(wanted)
        if name.lower().endswith(".onnx"):
            return OnnxEvaluator(Path(name).expanduser())
        wanted = load_function(name) if names_a_file(name) else wanted
    if not callable(wanted):
        raise ValueError(
            f"evaluator must be a function, file.py:name or file.onnx, not {shown(wanted)}"
        )
    return cast(EvaluatorFunction, wanted)


class OnnxEvaluator:
    """A network with one input, the observations, and two outputs: the priors and the values."""

    def __init__(self, path: Path) -> None:
        try:
            import onnxruntime
        except ImportError:
            raise ValueError('an ONNX file needs the extra: pip install ".[onnx]"') from None
        path.stat()  # a missing file is reported as any other is
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = 1, 4
        try:
            # By its path, since its weights may be in a second file beside it.
            self._session = onnxruntime.InferenceSession(path.absolute(), settings)
        except Exception as error:  # its errors have no common class
            raise ValueError(f"{path} is not a network that can be run: {error}") from None
        inputs, self._path, self._file = self._session.get_inputs(), path, path.absolute()
        if len(inputs) != 1 or len(self._session.get_outputs()) != 2:
            raise ValueError(f"{path} must have one input, and two outputs: priors and values")
        self._name, self._type = inputs[0].name, _INPUT_TYPES.get(inputs[0].type, np.float32)
        # An export takes a fixed number of rows, unless it was given a dynamic axis.
        sizes = [size if isinstance(size, int) else -1 for size in inputs[0].shape]
        self._rows = sizes[0] if sizes else -1
        self._shape = sizes[1:] if sizes else None

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        """A worker process loads the file itself."""
        return type(self), (self._file,)

    def __call__(self, batch: Batch) -> tuple[ArrayLike, ArrayLike]:
        try:
            given = batch.observations
            given = given if self._shape is None else _in_shape(given, self._shape)
            size = self._rows if self._rows > 0 else len(given)
            answers = [self._run(given[n : n + size], size) for n in range(0, len(given), size)]
        except Exception as error:
            raise ValueError(
                f"{self._path} cannot take this game's observations: {error}"
            ) from None
        first, second = map(np.concatenate, zip(*answers, strict=True))
        # An output of one number a position can only be the values.
        return (second, first) if first.shape[1] == 1 < second.shape[1] else (first, second)

    def _run(self, part: NDArray[np.float32], size: int) -> list[NDArray[np.float32]]:
        """Each output, with a row for each position. A short `part` is repeated to fill `size`."""
        full = part if len(part) == size else np.resize(part, (size, *part.shape[1:]))
        outputs = self._session.run(None, {self._name: full.astype(self._type, copy=False)})
        return [np.reshape(output, (size, -1))[: len(part)] for output in outputs]


def _in_shape(observations: NDArray[np.float32], wanted: list[int]) -> NDArray[np.float32]:
    """Axes may be joined or split, but never put in another order. -1 is an axis of any length."""
    rows, *own = observations.shape
    if len(own) == len(wanted) and all(w in (n, -1) for n, w in zip(own, wanted, strict=True)):
        return observations
    given = observations.reshape(rows, *wanted)
    ends = [{1, *itertools.accumulate(shape, operator.mul)} for shape in (own, given.shape[1:])]
    if not (ends[0] <= ends[1] or ends[1] <= ends[0]):
        raise ValueError(
            f"it takes the shape {given.shape[1:]}, and observe gives {tuple(own)}. "
            "Put a transposition at the start of the network"
        )
    return given
