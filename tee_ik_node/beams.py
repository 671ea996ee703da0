"""A survey of the whole joint range for beams that pass near a point."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tee_ik_node.forward import bend_pose, pose_of
from tee_ik_node.geometry import ARRAYS, Vector, locate, rotate, transform
from tee_ik_node.probe import FLEXION, INSERTION, LATERAL, ROTATION, Joints, Probe
from tee_ik_node.refine import Space

LEVER = 0.05
"""This distance [m] from the beam counts as a miss of one radian."""

# Points in the unit square, spread evenly by irrational steps, with some on its edges.
_SPREAD = np.clip(1.1 * (np.outer([0.7548777, 0.5698403], np.arange(600)) % 1) - 0.05, 0, 1)
_ROUGH = 0.25  # A miss this large may still be refined away.
_SIDES = np.where(np.arange(600) % 5, 1.0, -1.0)


def survey(probe: Probe, point: Vector, here: Joints, shapes: Space) -> Iterator[Joints]:
    """Starts for a refinement: the likeliest to be nearest ``here``, then the least misses."""
    samples = np.repeat(np.array(here)[:, None], len(_SIDES), axis=1)
    for joint, parts in zip((FLEXION, LATERAL), _SPREAD, strict=True):
        samples[joint] = shapes.lower[joint] + parts * (shapes.upper[joint] - shapes.lower[joint])
    _line_up(probe, point, samples, shapes)

    x, y, z = locate(pose_of(probe, tuple(samples), "image", ARRAYS), point)
    depth = x.clip(probe.diameter / 2, probe.fan_depth)
    misses = np.sqrt((x - depth) ** 2 + y * y + z * z) / LEVER
    travel = shapes.distances(samples.T, here) + 6 * misses
    travel[misses > misses.min() + _ROUGH] = math.inf
    yield tuple(samples[:, travel.argmin()].tolist())
    yield from shapes.best_apart(samples.T, misses, 3, gap=1.0)


def _line_up(probe: Probe, point: Vector, samples: NDArray[Any], shapes: Space) -> None:
    """Give each pair of bends in ``samples`` (5, n) the rotation and insertion that suit it.

    On a straight centre line, and within the limits, the beam then passes through the point.
    """
    insertion = _insertion_beside(probe, point, shapes)
    x, y, z = locate(probe.line.pose(insertion), point)
    turning = ROTATION in shapes.free
    rotation = 0.0 if turning else shapes.lower[ROTATION]
    tip = bend_pose(probe, rotation, samples[FLEXION], samples[LATERAL], ARRAYS)
    px, py, pz = transform(tip, (0.0, 0.0, -probe.transducer_offset))
    bx, by, bz = rotate(tip.orientation, (1.0, 0.0, 0.0))
    across = bx * bx + by * by + 1e-12
    if turning:
        # The beam is as far from the shaft as the point is at up to two depths.
        closest = -(px * bx + py * by) / across
        square = closest * closest + (x * x + y * y - px * px - py * py) / across
        half = np.sqrt(np.maximum(square, 0))
        depth = np.where(closest > half, closest + _SIDES * half, closest + half)
        turn = math.atan2(y, x) - np.arctan2(py + depth * by, px + depth * bx)
        turn = shapes.whole_turns(ROTATION, turn, samples[ROTATION, 0])
        samples[ROTATION] = turn.clip(shapes.lower[ROTATION], shapes.upper[ROTATION])
    else:
        depth = ((x - px) * bx + (y - py) * by) / across
    along = insertion + z - pz - depth.clip(0, probe.fan_depth) * bz
    samples[INSERTION] = along.clip(shapes.lower[INSERTION], shapes.upper[INSERTION])


def _insertion_beside(probe: Probe, point: Vector, shapes: Space) -> float:
    """The insertion that brings the transducer of a straight probe nearest to the point."""
    low, high = shapes.lower[INSERTION], shapes.upper[INSERTION]
    if probe.line.straight or low == high:
        return low
    insertions = np.linspace(low, high, 50)
    x, y, z = locate(probe.line.poses(insertions), point)
    z = z - (probe.bending_length + probe.rigid_length - probe.transducer_offset)
    return float(insertions[(x * x + y * y + z * z).argmin()])
