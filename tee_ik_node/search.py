"""The two searches around a solver: for the insertion, and for the nearest orientation."""

import math
from collections.abc import Sequence

import numpy as np

from tee_ik_node.forward import bend_pose, orientation_of, twist_and_swing
from tee_ik_node.geometry import (
    ARRAYS,
    Pose,
    Quaternion,
    conjugate,
    multiply,
    relative,
    turn_between,
)
from tee_ik_node.probe import FLEXION, INSERTION, LATERAL, OMNIPLANE, ROTATION, Joints, Probe
from tee_ik_node.refine import Miss, Space, refine

_INSERTION_STEP = 0.001
_SLACK = 0.05


class InsertionSearch:
    """Where on a curved centre line the tip, turned as wanted, lands nearest to a target."""

    def __init__(self, probe: Probe, shapes: Space) -> None:
        self._probe, self._shapes = probe, shapes
        low, high = probe.insertion_limits
        self._insertions = low + _INSERTION_STEP * np.arange(
            -1, round((high - low) / _INSERTION_STEP) + 2
        )
        self._bases = probe.line.poses(self._insertions)

    def __call__(self, target: Pose) -> float:
        """The insertion [m] for a pose of ``tip`` in ``base_link``."""
        lower, upper = self._shapes.lower, self._shapes.upper
        position, orientation = relative(self._bases, target)
        rotation, bend_x, bend_y = twist_and_swing(orientation, ARRAYS)
        # The slack keeps the clip's kink out of the parabola when a knob is at its limit.
        bend_x = bend_x.clip(lower[FLEXION] - _SLACK, upper[FLEXION] + _SLACK)
        bend_y = bend_y.clip(lower[LATERAL] - _SLACK, upper[LATERAL] + _SLACK)
        tip = bend_pose(self._probe, rotation, bend_x, bend_y, ARRAYS).position
        squares = np.square(np.subtract(tip, position)).sum(axis=0)
        best = int(squares[1:-1].argmin()) + 1
        before, here, after = squares[best - 1 : best + 2].tolist()
        vertex = (before - after) / (2 * max(before - 2 * here + after, 1e-15))
        insertion = float(self._insertions[best]) + _INSERTION_STEP * min(max(vertex, -1), 1)
        return min(max(insertion, lower[INSERTION]), upper[INSERTION])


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
