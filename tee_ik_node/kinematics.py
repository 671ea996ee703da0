"""Forward and inverse kinematics of one probe, with its limits and its knobs."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from tee_ik_node.forward import bend_pose, pose_of, twist_and_swing
from tee_ik_node.geometry import (
    Pose,
    Quaternion,
    angle_between,
    checked_pose,
    relative,
)
from tee_ik_node.knobs import History, IdealKnobs, KnobMap
from tee_ik_node.probe import FLEXION, INSERTION, LATERAL, OMNIPLANE, ROTATION, Joints, Probe
from tee_ik_node.refine import Miss, Space, refine
from tee_ik_node.search import InsertionSearch, nearest_shape, orientation_miss
from tee_ik_node.solution import (
    ORIENTATION_TOLERANCE,
    Solution,
    Status,
    check_tolerances,
    errors_in_words,
)
from tee_ik_node.solvers import SOLVERS


class Kinematics:
    """Solves for a pose, keeps to the joint limits, and checks each answer by FK.

    It never changes: make another for another probe, which trains another network. In every
    method, ``present`` is five joints and ``history`` is what ``knob_map`` remembers; they
    default to a straight probe at rest.

    Attributes:
        joints: The space of the joints, in which travel is time at each joint's top speed.
        shapes: The same space with bends in place of knobs.
    """

    def __init__(
        self, probe: Probe | None = None, solver: str = "anfis", knob_map: KnobMap | None = None
    ) -> None:
        if solver not in SOLVERS:
            raise ValueError(f"unknown solver {solver!r}: choose from {', '.join(SOLVERS)}")
        self.probe = probe = probe or Probe()
        self.knob_map = knob_map or IdealKnobs((probe.flexion_gain, probe.lateral_gain))
        self._rest = self.knob_map.rest(probe.rest[FLEXION:OMNIPLANE])
        scale = np.divide(probe.max_speed, probe.max_speed[ROTATION])
        self.joints = Space(probe.lower, probe.upper, tuple(scale.tolist()))
        corners = np.array(
            [
                self.shape((end[INSERTION], end[ROTATION], *knobs, end[OMNIPLANE]))
                for end in (probe.lower, probe.upper)
                for knobs in product(*np.linspace(probe.lower, probe.upper, 5).T[FLEXION:OMNIPLANE])
            ]
        )
        lower, upper = tuple(corners.min(axis=0).tolist()), tuple(corners.max(axis=0).tolist())
        gains = (1, 1, probe.flexion_gain, probe.lateral_gain, 1)
        self.shapes = Space(lower, upper, tuple((scale * gains).tolist()))
        self._insertion = InsertionSearch(probe, self.shapes)
        self.solver = SOLVERS[solver](lower[ROTATION:OMNIPLANE], upper[ROTATION:OMNIPLANE])

    def shape(self, joints: Sequence[float], history: History | None = None) -> Joints:
        """The joints, with each knob replaced by the bend that it causes."""
        insertion, rotation, flexion, lateral, omniplane = joints
        bend_x, bend_y = self.knob_map.bend((flexion, lateral), history or self._rest)
        return insertion, rotation, bend_x, bend_y, omniplane

    def joints_for(self, shape: Sequence[float], history: History | None = None) -> Joints:
        """The joints that give a shape. They may be past their limits."""
        insertion, rotation, bend_x, bend_y, omniplane = shape
        flexion, lateral = self.knob_map.knobs((bend_x, bend_y), history or self._rest)
        return insertion, rotation, flexion, lateral, omniplane

    def forward(
        self, joints: Sequence[float], history: History | None = None, frame: str = "tip"
    ) -> Pose:
        """The pose in ``base_link`` of ``tip``, ``image`` or ``bend_base``."""
        return pose_of(self.probe, self.shape(joints, history), frame)

    def solve(
        self,
        target: Pose,
        present: Sequence[float] | None = None,
        history: History | None = None,
        *,
        nearest: bool = True,
        hold_insertion: bool = False,
        orientation_tolerance: float = ORIENTATION_TOLERANCE,
        position_tolerance: float = math.inf,
    ) -> Solution:
        """The joints that give ``tip`` the orientation of ``target``, a pose in ``base_link``.

        Insertion comes as near to the target's position as it can, and omniplane stays. If the
        orientation is out of reach, the joints are those of the nearest reachable one; with
        ``nearest`` false that search is saved. A meaningless target raises ValueError.
        """
        target = checked_pose(target)
        check_tolerances(orientation_tolerance, position_tolerance)
        probe, present = self.probe, self.present(present)
        straight = probe.line.straight
        insertion = present[INSERTION] if hold_insertion or straight else self._insertion(target)
        local = relative(probe.line.pose(insertion), target)

        def check(joints: Joints) -> tuple[Joints, Joints, float, float]:
            shape = self.shape(joints, history)
            (x, y, z), orientation = bend_pose(probe, *shape[ROTATION:OMNIPLANE])
            if straight and not hold_insertion:
                # Insertion cannot turn the tip here, so it takes up what the bend leaves.
                low, high = probe.insertion_limits
                best = min(max(insertion + local.position[2] - z, low), high)
                joints, shape, z = (best, *joints[1:]), (best, *shape[1:]), z + best - insertion
            angle = angle_between(local.orientation, orientation)
            return joints, shape, angle, math.dist(local.position, (x, y, z))

        def joints_at(rotation: float, bend_x: float, bend_y: float) -> Joints:
            rotation = self.joints.whole_turns(ROTATION, rotation, present[ROTATION])
            shape = (insertion, rotation, bend_x, bend_y, present[OMNIPLANE])
            return self.joints_for(shape, history)

        answer = check(probe.clip(joints_at(*self.solver(local.orientation))))
        status, cause = Status.REACHED, ""
        if answer[2] > orientation_tolerance:
            needed = joints_at(*twist_and_swing(local.orientation))
            status, cause = Status.JOINT_LIMIT, probe.violation(needed)
            answer = check(probe.clip(needed)) if cause else answer
            if not cause and check(needed)[2] <= orientation_tolerance:
                status, cause = Status.INACCURATE, "the solver is not that accurate: use 'exact'"
            elif nearest or answer[2] < 10 * orientation_tolerance:
                answer = check(self._nearest(local.orientation, answer[0], history))
                cause = cause or probe.at_limits(answer[0], (FLEXION, LATERAL))
        joints, shape, angle, distance = answer
        if angle <= orientation_tolerance:
            if distance <= position_tolerance:
                return Solution(Status.REACHED, "reached", joints, shape, angle, distance)
            status, cause = Status.POSITION_MISSED, "this orientation puts the tip elsewhere"
            if limit := probe.at_limits(joints, [INSERTION]):
                cause += f", and {limit}"
        message = f"{cause}; {errors_in_words(angle, distance)}"
        return Solution(status, message, joints, shape, angle, distance)

    def present(self, joints: Sequence[float] | None) -> Joints:
        """A caller's present joints, brought within the limits."""
        if joints is None:
            return self.probe.rest
        if len(joints) != len(self.probe.rest) or not all(map(math.isfinite, joints)):
            raise ValueError(f"the present joints must be five finite numbers, not {joints}")
        return self.probe.clip(map(float, joints))

    def settle(self, miss: Miss, shape: Joints, history: History | None, joints: Space) -> Joints:
        """The joints within ``joints`` for a shape that minimises ``miss``.

        What calibrated knobs reach is not quite the box ``shapes``, so the joints are refined too.
        """
        start = self.joints_for(shape, history)
        return refine(lambda values: miss(self.shape(values, history)), start, joints)

    def _nearest(self, wanted: Quaternion, joints: Joints, history: History | None) -> Joints:
        """The joints of the reachable orientation nearest to one in ``bend_base``."""
        held, guess = (INSERTION, OMNIPLANE), self.shape(joints, history)
        shape = nearest_shape(wanted, self.shapes.holding(held, guess), guess)
        miss = orientation_miss(wanted)
        return self.settle(miss, shape, history, self.joints.holding(held, joints))
