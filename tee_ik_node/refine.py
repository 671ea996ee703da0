"""A short, bounded least-squares refinement of five joints.

SciPy's ``least_squares`` spends more on one iteration than this does on a whole solve, and it
cannot choose among redundant answers.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tee_ik_node.probe import Joints, clip

Miss = Callable[[Sequence[float]], Sequence[float]]
"""What is left to remove at some joints, in units of about a radian."""

_DIFFERENCE = 1e-7
_LEAST_DAMPING = 1e-7
_LONGEST_STEP = 0.5
_SOLVED = 1e-6


@dataclass(frozen=True)
class Space:
    """Where five values may lie, and how much of each counts as one radian of travel."""

    lower: Joints
    upper: Joints
    scale: Joints

    def holding(self, held: Sequence[int], values: Sequence[float]) -> "Space":
        """The part of this space in which the joints ``held`` keep their ``values``."""
        lower, upper = list(self.lower), list(self.upper)
        for joint in held:
            lower[joint] = upper[joint] = values[joint]
        return Space(tuple(lower), tuple(upper), self.scale)

    @cached_property
    def free(self) -> list[int]:
        """The joints that can move."""
        return [joint for joint, low in enumerate(self.lower) if low < self.upper[joint]]

    def clip(self, values: Sequence[float]) -> Joints:
        """The nearest values in the space."""
        return clip(values, self.lower, self.upper)

    def whole_turns(self, joint: int, angle: Any, near: float) -> Any:
        """``angle`` plus the whole turns that bring it within bounds, and then nearest ``near``."""
        low, high = self.lower[joint], self.upper[joint]
        # The slack lets a solver's error at a limit be clipped, and not cost a turn.
        spare = max((high - low - math.tau) / 2 + 1e-4, 0.0)
        middle = (low + high) / 2
        middle += min(max(near - middle, -spare), spare)
        return angle - math.tau * ((angle - middle + math.pi) // math.tau)

    def distance(self, a: Sequence[float], b: Sequence[float]) -> float:
        """The travel from ``a`` to ``b``."""
        return math.hypot(*[(u - v) / s for u, v, s in zip(a, b, self.scale, strict=True)])

    def distances(self, samples: NDArray[Any], to: Sequence[float]) -> NDArray[Any]:
        """The travel (n,) from each of ``samples`` (n, 5)."""
        return np.sqrt(np.square(samples - to) @ np.power(self.scale, -2.0))

    def best_apart(
        self, samples: NDArray[Any], costs: NDArray[Any], count: int, gap: float
    ) -> Iterator[Joints]:
        """The cheapest of ``samples`` (n, 5), no two within ``gap``."""
        for _ in range(count):
            best = costs.argmin()
            if costs[best] == math.inf:
                return
            yield tuple(samples[best].tolist())
            costs = np.where(self.distances(samples, samples[best]) < gap, math.inf, costs)


def refine(miss: Miss, start: Sequence[float], space: Space, steps: int = 40) -> Joints:
    """The values near ``start`` with the least ``miss``, by Levenberg-Marquardt."""
    values = space.clip(start)
    left = miss(values)
    size, damping = math.hypot(*left), _LEAST_DAMPING
    for _ in range(steps):
        if size < _SOLVED:
            break
        linear = _Linearised(miss, values, left, space)
        while damping < 1e3:
            trial = linear.step(damping)
            trial_left = miss(trial)
            if (gain := size - math.hypot(*trial_left)) >= 0:
                break
            damping = max(10 * damping, 1e-3)
        else:
            break
        values, left, size = trial, trial_left, size - gain
        damping = max(damping / 5, _LEAST_DAMPING)
        if gain < 1e-6 * size:
            break
    return values


def slide(
    miss: Miss, start: Sequence[float], anchor: Sequence[float], space: Space, steps: int
) -> Joints:
    """Move along the answers with no ``miss``, toward the one nearest to ``anchor``.

    The answers curve, so a small miss is left for ``refine``.
    """
    values = space.clip(start)
    pull, previous = 1.0, np.zeros(len(values))
    for _ in range(steps):
        toward = [pull * (a - v) / s for a, v, s in zip(anchor, values, space.scale, strict=True)]
        moved = _Linearised(miss, values, miss(values), space).step(1e-5, toward)
        change = np.subtract(moved, values) / space.scale
        values = moved
        if change @ change < 1e-6:
            break
        if change @ previous < 0:  # It overshot.
            pull /= 2
        previous = change
    return values


class _Linearised:
    """A miss and its Jacobian at some values, for the joints that are free to move."""

    def __init__(self, miss: Miss, values: Joints, left: Sequence[float], space: Space) -> None:
        self._values, self._space = values, space
        self._free = space.free
        rows = [left]
        for joint in self._free:
            nudged = list(values)
            nudged[joint] += _DIFFERENCE * space.scale[joint]
            rows.append(miss(nudged))
        table = np.array(rows)
        slopes = (table[1:] - table[0]) / _DIFFERENCE
        self._normal: list[list[float]] = (slopes @ slopes.T).tolist()
        self._gradient: list[float] = (slopes @ table[0]).tolist()

    def step(self, damping: float, toward: Sequence[float] | None = None) -> Joints:
        """The values after one step d that minimises |miss|² + damping |d - toward|²."""
        values, space = self._values, self._space
        system = [[*row, -slope] for row, slope in zip(self._normal, self._gradient, strict=True)]
        room = []
        for k, joint in enumerate(self._free):
            system[k][k] += damping
            system[k][-1] += damping * toward[joint] if toward else 0.0
            value, scale = values[joint], space.scale[joint]
            room.append(
                ((space.lower[joint] - value) / scale, (space.upper[joint] - value) / scale)
            )
        change = _solve_within(system, room)
        shorten = _LONGEST_STEP / max(math.hypot(*change), _LONGEST_STEP)
        moved = list(values)
        for joint, amount in zip(self._free, change, strict=True):
            moved[joint] += shorten * amount * space.scale[joint]
        return space.clip(moved)


def _solve_within(system: list[list[float]], room: list[tuple[float, float]]) -> list[float]:
    """Solve normal equations [A | b], pinning each unknown that leaves its room at that bound."""
    if not system:
        return []
    array = np.array(system)
    while True:
        change: list[float] = np.linalg.solve(array[:, :-1], array[:, -1]).tolist()
        excess = [max(low - d, d - high) for d, (low, high) in zip(change, room, strict=True)]
        if not max(excess) > 1e-9:
            return change
        worst = excess.index(max(excess))
        array[worst] = 0.0
        array[worst, worst] = 1.0
        array[worst, -1] = room[worst][change[worst] > 0]
        room[worst] = (-math.inf, math.inf)
