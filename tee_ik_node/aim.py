"""Keeping a point on the fan's centre line, which is the beam: the x axis of ``image``.

That takes two joints of the four that move the beam, so there are many answers. The one nearest
the present joints is the one with the least travel, each joint's counted at its top speed.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tee_ik_node.forward import bend_pose, pose_of
from tee_ik_node.geometry import (
    ARRAYS,
    Pose,
    Vector,
    arc_between,
    checked_point,
    locate,
    multiply,
    relative,
    rotate,
    transform,
)
from tee_ik_node.kinematics import Kinematics
from tee_ik_node.knobs import History
from tee_ik_node.probe import INSERTION, OMNIPLANE, ROTATION, Joints, Probe
from tee_ik_node.refine import Miss, Space, refine, slide
from tee_ik_node.solution import VIEW_TOLERANCE, Solution, Status, check_tolerances

_LEVER = 0.05  # This distance [m] from the beam counts as one radian.
_NEARBY = 0.6  # An answer within this travel [rad] ends the search for a nearer one.
_ON_BEAM = 1e-5
_SAMPLES = 1024


def beam_offset(probe: Probe, shape: Sequence[float], point: Vector) -> tuple[float, float]:
    """A point's depth along the beam and its distance from it [m]."""
    depth, y, z = locate(pose_of(probe, shape, "image"), point)
    return depth, math.hypot(y, z)


def aim(
    kinematics: Kinematics,
    point: Vector,
    start: Sequence[float],
    anchor: Sequence[float],
    held: Sequence[int] = (INSERTION, OMNIPLANE),
) -> Joints:
    """The shape that points the beam at a moving point, or as nearly as the limits allow.

    It moves on smoothly from the shape ``start``, the previous answer. Of the many answers it
    tends to the one nearest ``anchor``, so a point that goes round in circles causes no drift.
    """
    probe, point = kinematics.probe, checked_point(point)
    shapes = kinematics.shapes.holding((*held, OMNIPLANE), start)

    def miss(shape: Sequence[float]) -> Sequence[float]:
        # An angle, which the beam cannot lessen by backing away from the point.
        x, y, z = locate(pose_of(probe, (*shape[:OMNIPLANE], 0.0), "image"), point)
        y += math.copysign(min(x, 0.0), y + 1e-6)  # For a point right behind, pick a way to turn.
        off = math.hypot(y, z) + 1e-12
        angle = math.atan2(off, x)
        return angle * y / off, angle * z / off

    shape = refine(miss, start, shapes, steps=8)
    if math.hypot(*miss(shape)) > 1e-4:
        return shape
    # Half way, or it could hop from side to side of the nearest answer on each call.
    halfway = [(a + b) / 2 for a, b in zip(anchor, shape, strict=True)]
    return refine(miss, slide(miss, shape, halfway, shapes, steps=1), shapes, steps=4)


def look_at(
    kinematics: Kinematics,
    point: Vector,
    present: Sequence[float] | None = None,
    history: History | None = None,
    *,
    held: Sequence[int] = (),
    position_tolerance: float = VIEW_TOLERANCE,
) -> Solution:
    """The joints nearest the present ones that put a point in ``base_link`` on the beam.

    The solution's errors are the point's angle off the beam and its distance from the fan's
    centre line. The joints ``held`` (indices into ``JOINTS``) stay.
    """
    point = checked_point(point)
    check_tolerances(math.pi, position_tolerance)
    probe, present = kinematics.probe, kinematics.present(present)
    here = kinematics.shape(present, history)
    shapes = kinematics.shapes.holding((*held, OMNIPLANE), here)
    joints = kinematics.joints.holding((*held, OMNIPLANE), present)
    miss = _miss(probe, point)

    found: list[tuple[float, float, Joints]] = []
    for start in _starts(kinematics, point, here, shapes):
        shape = refine(miss, start, shapes, steps=15)
        if math.hypot(*miss(shape)) < _ON_BEAM:
            slid = refine(miss, slide(miss, shape, here, shapes, steps=8), shapes)
            shape = slid if math.hypot(*miss(slid)) < _ON_BEAM else shape
        found.append((max(math.hypot(*miss(shape)), _ON_BEAM), shapes.distance(shape, here), shape))
        size, travel, _ = min(found)
        if size <= _ON_BEAM and (travel < _NEARBY or len(found) > 1):
            break
    answer = kinematics.settle(miss, refine(miss, min(found)[2], shapes), history, joints)

    shape = kinematics.shape(answer, history)
    x, y, z = locate(pose_of(probe, shape, "image"), point)
    angle, distance = math.atan2(math.hypot(y, z), x), _LEVER * math.hypot(*miss(shape))
    if distance <= position_tolerance:
        return Solution(Status.REACHED, "reached", answer, shape, angle, distance)
    if OMNIPLANE not in held:
        omniplane = _plane_through(probe, shape[OMNIPLANE] + math.atan2(z, y), here[OMNIPLANE])
        answer, shape = (*answer[:OMNIPLANE], omniplane), (*shape[:OMNIPLANE], omniplane)
    status, cause = _why_missed(probe, math.hypot(x, y, z), angle)
    if limits := probe.at_limits(answer, joints.free):
        cause += f"; {limits}"
        status = Status.JOINT_LIMIT if status is Status.POSITION_MISSED else status
    return Solution(status, cause, answer, shape, angle, distance)


def _miss(probe: Probe, point: Vector) -> Miss:
    """From the nearest point of the fan's centre line, outside the probe, to ``point``."""
    near, far = probe.diameter / 2, probe.fan_depth

    def miss(shape: Sequence[float]) -> Sequence[float]:
        x, y, z = locate(pose_of(probe, shape, "image"), point)
        return (x - min(max(x, near), far)) / _LEVER, y / _LEVER, z / _LEVER

    return miss


def _starts(kinematics: Kinematics, point: Vector, here: Joints, shapes: Space) -> Iterator[Joints]:
    """The solver's answer for the least turn of the beam, then the best of a wide survey."""
    probe = kinematics.probe
    image = pose_of(probe, (*here[:OMNIPLANE], 0.0), "image")
    turned = multiply(image.orientation, arc_between((1, 0, 0), locate(image, point)))
    local = relative(probe.line.pose(here[INSERTION]), Pose(point, turned))
    rotation, *bends = kinematics.solver(local.orientation)
    rotation = kinematics.whole_turns(ROTATION, rotation, here[ROTATION])
    guess = shapes.clip((here[INSERTION], rotation, *bends, here[OMNIPLANE]))
    miss = _miss(probe, point)
    yield min(here, guess, key=lambda shape: math.hypot(*miss(shape)))

    samples = np.add(shapes.lower, _unit_samples() * np.subtract(shapes.upper, shapes.lower))
    if INSERTION in shapes.free:
        samples[:, INSERTION] = _insertions(probe, point, samples, shapes)
    x, y, z = locate(pose_of(probe, samples.T, "image", ARRAYS), point)
    beyond = x - x.clip(probe.diameter / 2, probe.fan_depth)
    off = np.sqrt(beyond * beyond + y * y + z * z) / np.maximum(x.clip(0, probe.fan_depth), _LEVER)
    yield from shapes.best_apart(samples, shapes.distances(samples, here) + 4 * off, 1, gap=1.0)
    yield from shapes.best_apart(samples, off, 2, gap=1.0)


def _insertions(probe: Probe, point: Vector, samples: NDArray[Any], shapes: Space) -> NDArray[Any]:
    """For each sample, roughly the insertion that lines its beam up with the point."""
    insertions = np.linspace(shapes.lower[INSERTION], shapes.upper[INSERTION], 50)
    x, y, z = locate(probe.line.poses(insertions), point)
    beside = int((x * x + y * y + z * z).argmin())
    rotation, bend_x, bend_y = samples.T[ROTATION:OMNIPLANE]
    tip = bend_pose(probe, rotation, bend_x, bend_y, ARRAYS)
    px, py, pz = transform(tip, (0.0, 0.0, -probe.transducer_offset))
    bx, by, bz = rotate(tip.orientation, (1.0, 0.0, 0.0))
    depth = ((x[beside] - px) * bx + (y[beside] - py) * by) / (bx * bx + by * by + 1e-9)
    along = z[beside] - pz - depth.clip(0, probe.fan_depth) * bz
    return (insertions[beside] + along).clip(insertions[0], insertions[-1])


@lru_cache
def _unit_samples() -> NDArray[Any]:
    """Points (n, 5) in the unit cube, spread evenly by irrational steps, some on its faces."""
    spread = np.arange(_SAMPLES)[:, None] * 1.22074408 ** -np.array([4.0, 1, 2, 3, 5]) % 1
    return np.clip(1.1 * spread - 0.05, 0, 1)


def _plane_through(probe: Probe, omniplane: float, near: float) -> float:
    """The same image plane, give or take half turns, within limits and nearest to ``near``."""
    low, high = probe.omniplane_limits
    closest = near + math.remainder(omniplane - near, math.pi)
    allowed = [a for a in (closest, closest - math.pi, closest + math.pi) if low <= a <= high]
    return allowed[0] if allowed else min(max(closest, low), high)


def _why_missed(probe: Probe, distance: float, angle: float) -> tuple[Status, str]:
    if distance > probe.fan_depth:
        return Status.BEYOND_DEPTH, (
            f"the point stays {1000 * distance:.4g} mm away, "
            f"beyond the fan's depth of {1000 * probe.fan_depth:.4g} mm"
        )
    off = f"the point stays {math.degrees(angle):.3g}° off the beam"
    if angle > probe.fan_angle / 2:
        edge = math.degrees(probe.fan_angle / 2)
        return Status.BEYOND_ANGLE, f"{off}, beyond the fan's angle of ±{edge:.3g}°"
    return Status.POSITION_MISSED, f"{off}, at a depth of {1000 * distance:.4g} mm"
