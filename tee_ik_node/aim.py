"""Keeping a point on the fan's centre line, which is the beam: the x axis of ``image``.

That takes two joints of the four that move the beam, so there are many answers. The one nearest
the present joints is the one with the least travel, each joint's counted at its top speed.
"""

import math
from collections.abc import Sequence

from tee_ik_node.beams import LEVER, survey
from tee_ik_node.forward import pose_of
from tee_ik_node.geometry import (
    Pose,
    Vector,
    arc_between,
    checked_point,
    locate,
    multiply,
    relative,
)
from tee_ik_node.kinematics import Kinematics
from tee_ik_node.knobs import History
from tee_ik_node.probe import INSERTION, OMNIPLANE, ROTATION, Joints, Probe
from tee_ik_node.refine import Miss, Space, refine, slide
from tee_ik_node.solution import VIEW_TOLERANCE, Solution, Status, check_tolerances

_NEARBY = 0.6  # An answer within this travel [rad] ends the search for a nearer one.
_ON_BEAM = 1e-5
_HOPELESS = 1.0  # The survey is finer than this miss, so no other start will do better.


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
    shapes = kinematics.sure_shapes.holding((*held, OMNIPLANE), start)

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
    joints = kinematics.joints.holding((*held, OMNIPLANE), present)
    miss = _miss(probe, point)
    for shapes in (kinematics.shapes, kinematics.sure_shapes):
        wanted = _nearest_centred(kinematics, point, here, shapes.holding((*held, OMNIPLANE), here))
        answer = kinematics.settle(miss, wanted, history, joints)
        shape = kinematics.shape(answer, history)
        if not math.hypot(*miss(wanted)) < _ON_BEAM < math.hypot(*miss(shape)):
            break  # Otherwise that shape was in a corner that the knobs do not reach.

    x, y, z = locate(pose_of(probe, shape, "image"), point)
    angle, distance = math.atan2(math.hypot(y, z), x), LEVER * math.hypot(*miss(shape))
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
        return (x - min(max(x, near), far)) / LEVER, y / LEVER, z / LEVER

    return miss


def _nearest_centred(kinematics: Kinematics, point: Vector, here: Joints, shapes: Space) -> Joints:
    """The shape nearest ``here`` with the point on its beam, or else the one that misses least."""
    miss = _miss(kinematics.probe, point)

    def centre(start: Joints) -> tuple[float, float, Joints]:
        """How far off the beam the answer from a start is, its travel, and the answer."""
        shape = refine(miss, start, shapes, steps=12)
        if math.hypot(*miss(shape)) < _ON_BEAM:
            slid = refine(miss, slide(miss, shape, here, shapes, steps=8), shapes, steps=12)
            shape = slid if math.hypot(*miss(slid)) < _ON_BEAM else shape
        return max(math.hypot(*miss(shape)), _ON_BEAM), shapes.distance(shape, here), shape

    guess = _least_turn(kinematics, point, here, shapes)
    start = min(here, guess, key=lambda shape: math.hypot(*miss(shape)))
    found = [centre(start)] if shapes.distance(guess, here) < _NEARBY else []
    if not found or found[0][:2] > (_ON_BEAM, _NEARBY):
        for start in survey(kinematics.probe, point, here, shapes):
            found.append(centre(start))
            if not _ON_BEAM < min(found)[0] < _HOPELESS:
                break
    return refine(miss, min(found)[2], shapes)


def _least_turn(kinematics: Kinematics, point: Vector, here: Joints, shapes: Space) -> Joints:
    """The solver's shape for the least turn of the tip that points the beam the right way."""
    image = pose_of(kinematics.probe, (*here[:OMNIPLANE], 0.0), "image")
    turned = multiply(image.orientation, arc_between((1, 0, 0), locate(image, point)))
    base = kinematics.probe.line.pose(here[INSERTION])
    rotation, *bends = kinematics.solver(relative(base, Pose(point, turned)).orientation)
    rotation = shapes.whole_turns(ROTATION, rotation, here[ROTATION])
    return shapes.clip((here[INSERTION], rotation, *bends, here[OMNIPLANE]))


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
