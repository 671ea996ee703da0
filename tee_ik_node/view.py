"""Inverse kinematics of the image plane: all five joints for a pose of the ``image`` frame."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tee_ik_node.forward import bend_pose, pose_of, twist_and_swing
from tee_ik_node.geometry import (
    ARRAYS,
    Pose,
    Quaternion,
    angle_between,
    checked_pose,
    multiply,
    relative,
    transform,
    turn_between,
)
from tee_ik_node.kinematics import Kinematics
from tee_ik_node.knobs import History
from tee_ik_node.probe import INSERTION, OMNIPLANE, ROTATION, Joints, Probe
from tee_ik_node.refine import Space, refine
from tee_ik_node.search import steps
from tee_ik_node.solution import (
    ORIENTATION_TOLERANCE,
    VIEW_TOLERANCE,
    Solution,
    Status,
    check_tolerances,
    errors_in_words,
)

_OMNIPLANE_STEP = math.radians(5)
_INSERTION_STEP = 0.01
_TURNING = (ROTATION, OMNIPLANE)


def solve_view(
    kinematics: Kinematics,
    target: Pose,
    present: Sequence[float] | None = None,
    history: History | None = None,
    *,
    held: Sequence[int] = (),
    orientation_tolerance: float = ORIENTATION_TOLERANCE,
    position_tolerance: float = VIEW_TOLERANCE,
) -> Solution:
    """The joints that put ``image`` at ``target``, a pose in ``base_link``.

    Five joints cannot meet every pose. On a miss the answer is the best compromise, in which each
    error counts in units of its tolerance. The joints ``held`` (indices into ``JOINTS``) stay.
    """
    target = checked_pose(target)
    check_tolerances(orientation_tolerance, position_tolerance)
    probe, present = kinematics.probe, kinematics.present(present)
    here = kinematics.shape(present, history)
    shapes, joints = kinematics.shapes.holding(held, here), kinematics.joints.holding(held, present)
    lever = min(max(position_tolerance / min(orientation_tolerance, math.pi), 1e-3), 100)

    def miss(shape: Sequence[float]) -> Sequence[float]:
        position, orientation = pose_of(probe, shape, "image")
        offset = [(a - b) / lever for a, b in zip(position, target.position, strict=True)]
        return (*offset, *turn_between(target.orientation, orientation))

    found = []
    for start in _starts(kinematics, target, shapes):
        values = list(refine(miss, start, _without_seams(shapes)))
        for joint in _TURNING:
            values[joint] = shapes.whole_turns(joint, values[joint], here[joint])
        shape = shapes.clip(values)
        found.append((math.hypot(*miss(shape)), shapes.distance(shape, here), shape))
    # Answers that are as good as the best, give or take, are told apart by their travel.
    enough = min(found)[0] + min(orientation_tolerance, ORIENTATION_TOLERANCE) / 100
    _, shape = min((travel, shape) for size, travel, shape in found if size <= enough)

    answer = kinematics.settle(miss, shape, history, joints)
    shape = kinematics.shape(answer, history)
    reached = pose_of(probe, shape, "image")
    angle = angle_between(target.orientation, reached.orientation)
    distance = math.dist(target.position, reached.position)
    if angle <= orientation_tolerance and distance <= position_tolerance:
        return Solution(Status.REACHED, "reached", answer, shape, angle, distance)
    limits = probe.at_limits(answer, joints.free)
    status = Status.JOINT_LIMIT if limits else Status.POSITION_MISSED
    cause = limits or f"{len(joints.free)} joints cannot give both this position and orientation"
    message = f"{cause}; {errors_in_words(angle, distance)}"
    return Solution(status, message, answer, shape, angle, distance)


def _starts(kinematics: Kinematics, target: Pose, shapes: Space) -> Iterator[Joints]:
    """Shapes near the answers.

    Given insertion and omniplane, the orientation fixes the other three joints. So a survey of
    those two finds where the position fits as well, and the solver supplies the rest.
    """
    samples, costs = _survey(kinematics.probe, target, shapes)
    costs[costs > costs.min() + _OMNIPLANE_STEP] = math.inf
    for sample in shapes.best_apart(samples, costs, 3, gap=0.5):
        insertion, omniplane = sample[INSERTION], sample[OMNIPLANE]
        base = kinematics.probe.line.pose(insertion)
        angles = kinematics.solver(_tip(relative(base, target).orientation, omniplane, math))
        # Outside the range that it was trained on, a network's answer means nothing.
        in_range = math.dist(angles, sample[ROTATION:OMNIPLANE]) < 0.1
        yield (insertion, *angles, omniplane) if in_range else sample


def _without_seams(shapes: Space) -> Space:
    """A joint that makes a full turn has no limit for a refinement to stick at."""
    lower, upper = list(shapes.lower), list(shapes.upper)
    for joint in _TURNING:
        if upper[joint] - lower[joint] > math.tau - 1e-4:
            lower[joint], upper[joint] = -math.inf, math.inf
    return Space(tuple(lower), tuple(upper), shapes.scale)


def _survey(probe: Probe, target: Pose, shapes: Space) -> tuple[NDArray[Any], NDArray[Any]]:
    """Shapes (n, 5) over a grid of insertion and omniplane, and roughly their misses (n,)."""
    lower, upper = shapes.lower, shapes.upper
    omniplanes = steps(lower[OMNIPLANE], upper[OMNIPLANE], _OMNIPLANE_STEP)
    if probe.line.straight:
        insertions: Any = lower[INSERTION]
        bases, room = probe.line.pose(insertions), math.inf
    else:
        insertions = steps(lower[INSERTION], upper[INSERTION], _INSERTION_STEP)
        distances = np.linalg.norm(
            np.transpose(probe.line.poses(insertions).position) - target.position, axis=1
        )
        reach = max(probe.bending_length + probe.rigid_length, distances.min()) + _INSERTION_STEP
        insertions = insertions[distances <= reach, None]
        bases, room = probe.line.poses(insertions), _INSERTION_STEP
    position, orientation = relative(bases, target)
    angles = np.array(twist_and_swing(_tip(orientation, omniplanes, ARRAYS), ARRAYS))
    angles[0] = shapes.whole_turns(ROTATION, angles[0], 0.0)
    within = np.clip(angles.T, lower[ROTATION:OMNIPLANE], upper[ROTATION:OMNIPLANE]).T

    tip = bend_pose(probe, within[0], within[1], within[2], ARRAYS)
    landed = transform(tip, (0.0, 0.0, -probe.transducer_offset))
    dx, dy, dz = (wanted - got for wanted, got in zip(position, landed, strict=True))
    samples = np.empty((len(lower), *dz.shape))
    samples[ROTATION:OMNIPLANE], samples[OMNIPLANE] = within, omniplanes
    samples[INSERTION] = (insertions + dz.clip(-room, room)).clip(lower[0], upper[0])
    dz = dz - (samples[INSERTION] - insertions)
    offsets = (dx * dx + dy * dy + dz * dz) / probe.bending_length**2
    costs = np.sqrt(np.square(angles - within).sum(axis=0) + offsets)
    return samples.reshape(len(lower), -1).T, costs.ravel()


def _tip(image: Quaternion, omniplane: Any, xp: Any) -> Quaternion:
    """The tip's orientation, given the image's."""
    return multiply(image, (-xp.sin(omniplane / 2), 0.0, 0.0, xp.cos(omniplane / 2)))
