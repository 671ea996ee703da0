"""The two searches around a solver: for the insertion, and for the nearest orientation."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tee_ik_node.forward import bend_pose, orientation_of, twist_and_swing
from tee_ik_node.geometry import (
    ARRAYS,
    Pose,
    Quaternion,
    Vector,
    conjugate,
    locate,
    multiply,
    relative,
    rotate,
    turn_between,
)
from tee_ik_node.probe import FLEXION, INSERTION, LATERAL, OMNIPLANE, ROTATION, Joints, Probe
from tee_ik_node.refine import Miss, Space, refine

_INSERTION_STEP = 0.004
_SLACK = 0.05  # [rad] past a knob's limit: it keeps the clip's kink away from answers at the limit.


class InsertionSearch:
    """Where on a curved centre line the tip, turned as wanted, lands nearest to a target."""

    def __init__(self, probe: Probe, shapes: Space) -> None:
        self._probe, self._shapes = probe, shapes
        self._insertions = steps(shapes.lower[INSERTION], shapes.upper[INSERTION], _INSERTION_STEP)
        # A target in each of these frames is linear in (position, 1, quaternion): one product.
        bases, zero = probe.line.poses(self._insertions), np.zeros_like(self._insertions)
        turn = conjugate(bases.orientation)
        columns = [(*rotate(turn, axis), *[zero] * 4) for axis in np.eye(3).tolist()]
        columns.append((*locate(bases, (0.0, 0.0, 0.0)), *[zero] * 4))
        columns += [(*[zero] * 3, *multiply(turn, axis)) for axis in np.eye(4).tolist()]
        self._to_local = np.reshape(columns, (8, -1))

    def __call__(self, target: Pose) -> float:
        """The insertion [m] for a pose of ``tip`` in ``base_link``."""
        local = np.dot((*target.position, 1.0, *target.orientation), self._to_local).reshape(7, -1)
        x, y, z = self._offset(Pose(local[:3], local[3:]), ARRAYS)
        squares = x * x + y * y + z * z
        near = (squares < (math.sqrt(squares.min()) + _INSERTION_STEP) ** 2).nonzero()[0].tolist()
        scan = squares.tolist()
        dips = [i for i in near if scan[i] <= min(scan[max(i - 1, 0) : i + 2])]
        return min(self._descend(target, scan, dip) for dip in dips[:4])[1]

    def _descend(self, target: Pose, scan: list[float], dip: int) -> tuple[float, float]:
        """The least squared distance near a dip, and where it is: by two parabolas."""
        insertion = float(self._insertions[dip])
        if len(scan) > 2:
            middle = min(max(dip, 1), len(scan) - 2)
            before, here = self._insertions[middle - 1 : middle + 1].tolist()
            insertion = self._vertex(here, here - before, *scan[middle - 1 : middle + 2])
        step = _INSERTION_STEP / 20
        squares = [
            math.hypot(*self._offset(relative(self._probe.line.pose(s), target), math)) ** 2
            for s in (insertion - step, insertion, insertion + step)
        ]
        return squares[1], self._vertex(insertion, step, *squares)

    def _vertex(self, middle: float, step: float, *values: float) -> float:
        """Where a parabola through three values, `step` apart, is lowest within the limits."""
        before, here, after = values
        shift = step * (before - after) / (2 * max(before - 2 * here + after, 1e-20))
        low, high = self._probe.insertion_limits
        return min(max(middle + min(max(shift, -_INSERTION_STEP), _INSERTION_STEP), low), high)

    def _offset(self, local: Pose, xp: Any) -> Vector:
        """From a target in ``bend_base`` to where the tip is when it has that orientation."""
        rotation, *bends = twist_and_swing(local.orientation, xp)
        least, most = (min, max) if xp is math else (np.minimum, np.maximum)
        bend_x, bend_y = (
            least(most(bend, self._shapes.lower[j] - _SLACK), self._shapes.upper[j] + _SLACK)
            for j, bend in enumerate(bends, FLEXION)
        )
        tip = bend_pose(self._probe, rotation, bend_x, bend_y, xp).position
        return [a - b for a, b in zip(tip, local.position, strict=True)]


def steps(low: float, high: float, step: float) -> NDArray[Any]:
    """From ``low`` to ``high`` inclusive, at most ``step`` apart."""
    return np.linspace(low, high, math.ceil((high - low) / step) + 1)


def orientation_miss(wanted: Quaternion) -> Miss:
    """The turn from an orientation in ``bend_base`` to that of a shape."""

    def miss(shape: Sequence[float]) -> Sequence[float]:
        return turn_between(wanted, orientation_of(*shape[ROTATION:OMNIPLANE]))

    return miss


def nearest_shape(wanted: Quaternion, shapes: Space, guess: Joints) -> Joints:
    """The shape whose orientation in ``bend_base`` is the least angle from ``wanted``.

    Clipping each joint does not give that, and there are several local minima. So this tries a
    grid of bends, each with its best rotation and the opposite limit, and refines the best few.
    """
    grid = np.linspace(shapes.lower, shapes.upper, 15)
    bend_x, bend_y = (part.ravel() for part in np.meshgrid(grid[:, FLEXION], grid[:, LATERAL]))
    _, _, z, w = multiply(wanted, conjugate(orientation_of(0.0, bend_x, bend_y, xp=ARRAYS)))
    low, high = shapes.lower[ROTATION], shapes.upper[ROTATION]
    best = np.minimum(low + (2 * np.arctan2(z, w) - low) % math.tau, high)
    rotation = np.array([best, np.full_like(best, low)])
    cosines = np.abs(z * np.sin(rotation / 2) + w * np.cos(rotation / 2))
    angles = 2 * np.arccos(cosines.clip(0, 1)).ravel()
    angles[angles > angles.min() + 0.1] = math.inf
    columns = np.broadcast_arrays(guess[INSERTION], rotation, bend_x, bend_y, guess[OMNIPLANE])
    samples = np.stack(columns, axis=-1).reshape(-1, len(guess))

    miss = orientation_miss(wanted)
    starts = [guess, *shapes.best_apart(samples, angles, 3, gap=1.0)]
    return min((refine(miss, s, shapes) for s in starts), key=lambda s: math.hypot(*miss(s)))
