"""Memory operators over whole records, in linear time and with no loop over samples."""

import numpy as np
from numpy.typing import ArrayLike

from anfis_core.arrays import Array, Indices


def play(signal: ArrayLike, thresholds: ArrayLike, start: ArrayLike | None = None) -> Array:
    """Play (backlash) operators (n, k) of a signal (n,), with half-widths (k,).

    Each stays put until the signal is further from it than its threshold. They begin at
    `start` (k,), by default the signal's first value.
    """
    values = np.asarray(signal, float)
    widths = np.asarray(thresholds, float)
    first = np.broadcast_to(values[0] if start is None else np.asarray(start, float), widths.shape)
    return play_at(values, widths, first, np.arange(len(values))).T


def play_at(signal: Array, thresholds: Array, start: Array, rows: Indices) -> Array:
    """The operators (k, rows) at some rows only.

    Between two reversals one clamp does the work of all, so only reversals are scanned.
    """
    rising = signal[1:] > signal[:-1]
    turns = np.concatenate([[0], np.flatnonzero(rising[1:] != rising[:-1]) + 1])
    widths = thresholds[:, None]
    at_turns = clamps(signal[turns] - widths, signal[turns] + widths, start[:, None])
    before = at_turns[:, np.searchsorted(turns, rows, side="right") - 1]
    return _clamp(before, signal[rows] - widths, signal[rows] + widths)


def _clamp(value: Array, low: Array, high: Array) -> Array:
    return np.minimum(np.maximum(value, low), high)


def clamps(low: Array, high: Array, start: Array) -> Array:
    """Apply the clamps of each row in turn. Two clamps make one, which halves the problem."""
    result = np.empty_like(low)
    result[:, :1] = _clamp(start, low[:, :1], high[:, :1])
    if low.shape[1] > 1:
        second = low[:, 1::2], high[:, 1::2]
        paired = _clamp(low[:, :-1:2], *second), _clamp(high[:, :-1:2], *second)
        result[:, 1::2] = clamps(*paired, start)
        result[:, 2::2] = _clamp(result[:, 1:-1:2], low[:, 2::2], high[:, 2::2])
    return result


def low_pass(signal: Array, steps: Array, time_constant: float) -> Array:
    """A first-order lag (n,) from rest, each value having been held for its step (n,) [s]."""
    return _relax(signal, np.exp(-steps / time_constant))


def two_way_lag(signal: Array, steps: Array, rise: float, fall: float) -> Array:
    """A lag (n,) with one time constant [s] for rising and another for falling.

    Guess the directions, solve the linear lag, and correct the guess. This is policy iteration:
    every round settles more of the record, and a handful settle all of it.
    """
    up, down = np.exp(-steps / rise), np.exp(-steps / fall)
    state = _relax(signal, up)
    tolerance = 1e-13 * float(np.abs(signal).max())
    rising = np.ones(len(signal), bool)
    while True:
        gap = signal[1:] - state[:-1]
        wrong = np.where(rising[1:], gap < -tolerance, gap > tolerance)
        if not wrong.any():
            return state
        rising[1:] ^= wrong
        state = _relax(signal, np.where(rising, up, down))


def _relax(signal: Array, kept: Array) -> Array:
    """Solve x[k] = kept[k] x[k-1] + (1 - kept[k]) signal[k] from x[0] = signal[0]."""
    # Solving for the distance to the signal keeps a state at rest exactly there.
    return signal + decay(kept, -kept * np.diff(signal, prepend=signal[0]))


def decay(kept: Array, pushes: Array) -> Array:
    """Solve x[k] = kept[k] x[k-1] + pushes[k] from zero, as a bidiagonal system."""
    from scipy.linalg.blas import dtbsv  # It is slow to import, and stepping does without it.

    band = np.empty((2, len(kept)), order="F")
    band[1, :-1] = -kept[1:]
    solution: Array = dtbsv(1, band, pushes, lower=1, diag=1)
    return solution
