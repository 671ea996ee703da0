"""Training logs, scaled and thinned, and the states that a set of channels gives on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from anfis_core.arrays import Array, Indices, subset
from anfis_core.memory.channel import Channel
from anfis_core.memory.recording import Recording
from anfis_core.variables import Variable, centres_and_scales

FOLDS = 5
_BLOCKS = 10
_TRANSIENTS = np.array([0.003, 0.01, 0.03, 0.1, 0.3])  # time constants, as shares of a log
_TRANSIENT_WEIGHT = 1000.0
_KEPT_DRIVES = 2
_GLITCH = 5.0  # times the error that nine rows in ten stay within


@dataclass(frozen=True)
class _Log:
    inputs: Array  # (inputs, n), scaled
    time: Array
    rows: Indices
    part: slice  # where its rows are among all
    transients: Array  # (rows, k), orthonormal
    discounts: Array  # (k,)


class Dataset:
    """At most `most` rows of the logs. States are still run through every row.

    Attributes:
        targets: The scaled outputs (rows, outputs), after `weigh`.
        folds: The fold of each row, for cross-validation.
    """

    def __init__(
        self,
        recordings: Sequence[Recording],
        inputs: Sequence[Variable],
        outputs: Sequence[Variable],
        most: int,
        unsettled: bool,
    ) -> None:
        centres, scales = centres_and_scales(inputs)
        total, first, targets = sum(map(len, recordings)), 0, []
        self._logs, self.unsettled = [], unsettled
        for recording in recordings:
            size = len(recording)
            rows = subset(size, -(-size * most // total))
            time = np.arange(float(size)) if recording.time is None else recording.time
            scaled = np.ascontiguousarray(((recording.inputs - centres) / scales).T)
            part = slice(first, first + len(rows))
            self._logs.append(_Log(scaled, time, rows, part, *_transients(rows / size)))
            targets.append(recording.outputs[rows])
            first = part.stop
        centres, scales = centres_and_scales(outputs)
        self._outputs = (np.concatenate(targets) - centres) / scales
        self._trust = np.ones((first, 1))
        self.targets = self.weigh(self._outputs.copy())
        self.folds = self._folds()
        self._drives: list[dict[object, list[Array]]] = [{} for _ in inputs]

    def __len__(self) -> int:
        return len(self.targets)

    def states(self, index: int, channel: Channel) -> Array:
        """The states (channel.size, rows) of one input."""
        known, key = self._drives[index], (channel.delays, channel.lags)
        drives = known.pop(key, None) or [
            channel.drive(log.inputs[index], log.time) for log in self._logs
        ]
        known[key] = drives
        if len(known) > _KEPT_DRIVES:
            del known[next(iter(known))]
        pairs = zip(drives, self._logs, strict=True)
        return np.hstack([channel.states(drive, log.time, log.rows) for drive, log in pairs])

    def weigh(self, values: Array) -> Array:
        """Turn values (rows, k), in place, into those that least squares should see."""
        values *= self._trust
        return self._discount(values)

    def distrust(self, predicted: Array) -> None:
        """Give less weight to glitches, and to logs that fit worse than most, as odd runs do."""
        squares = np.mean(self._discount(predicted - self._outputs) ** 2, axis=1) + 1e-30
        trust = np.minimum(1.0, _GLITCH**2 * np.quantile(squares, 0.9) / squares)
        if len(self._logs) >= 3:
            errors = [np.mean((trust * squares)[log.part]) for log in self._logs]
            for log, error in zip(self._logs, errors, strict=True):
                trust[log.part] *= min(1.0, np.median(errors) / error)
        self._trust = np.sqrt(trust)[:, None]
        self.targets = self.weigh(self._outputs.copy())

    def _discount(self, values: Array) -> Array:
        """Shrink, in place, whatever in values (rows, k) looks like a log's decaying start.

        A plant is seldom truly at rest when logging starts. This is generalised least squares
        with that transient as noise, so the rules are not bent to explain it.
        """
        for log in self._logs if self.unsettled else ():
            found = log.transients.T @ values[log.part]
            values[log.part] -= log.transients @ (log.discounts[:, None] * found)
        return values

    def _folds(self) -> Indices:
        """Whole logs, which also shows what differs between runs; failing that, long stretches."""
        numbers = np.arange(len(self._logs)) % FOLDS
        low = np.array([log.inputs.min(axis=1) for log in self._logs])
        high = np.array([log.inputs.max(axis=1) for log in self._logs])
        span = high.max(axis=0) - low.min(axis=0)
        sizes = np.array([len(log.rows) for log in self._logs])

        def spare(fold: int) -> bool:
            rest = numbers != fold
            covered = high[rest].max(axis=0) - low[rest].min(axis=0) >= 0.8 * span
            return bool(covered.all() and sizes[rest].sum() >= len(self) / 2)

        if len(self._logs) >= 3 and all(map(spare, set(numbers))):
            return np.repeat(numbers, sizes)
        return np.arange(len(self)) * _BLOCKS // len(self) % FOLDS


def _transients(progress: Array) -> tuple[Array, Array]:
    """Directions of decaying transients at rows that are `progress` through a log, and how much
    to shrink each."""
    # Each ends at zero, so the model is of the plant as it was when the log ended.
    curves = np.exp(-progress[:, None] / _TRANSIENTS) - np.exp(-1 / _TRANSIENTS)
    shapes, sizes, _ = np.linalg.svd(curves, full_matrices=False)
    return shapes, 1 - 1 / np.sqrt(1 + _TRANSIENT_WEIGHT * sizes**2 / len(progress))
