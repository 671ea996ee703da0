"""From wanted bends to knobs, through the backlash."""

import math
from collections.abc import Sequence

from tee_ik_node.control.tasks import Aim, ahead
from tee_ik_node.kinematics import Kinematics
from tee_ik_node.knobs import History
from tee_ik_node.probe import FLEXION, JOINTS, LATERAL, OMNIPLANE

KNOBS = (FLEXION, LATERAL)
STEP = 0.01  # [s], over which the knobs' speed is found.
EARLY = 0.5  # The share of a crossing of the backlash that is made before a stream reverses.
FADE = 2.5  # That head start builds up, and is given back, over this many times its length.


class TakeUp:
    """Turns aims for the shape into aims for the joints.

    A bend reverses only for a change larger than `band` [rad], so noise cannot make a knob
    chatter across its backlash. A stream that is about to reverse is read ahead of time.
    """

    def __init__(self, kinematics: Kinematics, band: float) -> None:
        self._kinematics = kinematics
        probe, backlash = kinematics.probe, kinematics.knob_map.backlash
        self._bands = [band if width else 0.0 for width in backlash]
        self._leads = []
        for joint, width in zip(KNOBS, backlash, strict=True):
            speed, acceleration = probe.max_speed[joint], probe.max_acceleration[joint]
            ramp = min(speed / acceleration, math.sqrt(2 * width / acceleration))
            self._leads.append(
                EARLY * (width / speed + ramp * (1 - ramp * acceleration / speed / 2))
            )
        self.reset((0.0, 0.0))

    def reset(self, bend: Sequence[float]) -> None:
        """Start from the present bends, with no direction of travel."""
        self._held = list(bend)
        self._directions = [0.0, 0.0]

    def joints(self, aim: Aim, history: History, lag: float) -> Aim:
        """The joints for a shape, from `history`, for a drive that trails by `lag` [s]."""
        leads = [lag] * len(JOINTS)
        for joint, lead in zip(KNOBS, self._leads, strict=True):
            if lead and aim.acceleration[joint]:
                since_reversal = aim.velocity[joint] / aim.acceleration[joint]
                leads[joint] += max(lead - abs(since_reversal + lead + lag) / FADE, 0.0)
        shape, velocity, _ = map(list, ahead(aim, leads))
        for knob, joint in enumerate(KNOBS):
            shape[joint] = self._hold(knob, shape[joint])
            if self._bands[knob] and velocity[joint] * self._directions[knob] <= 0:
                velocity[joint] = 0.0
        joints = self._kinematics.joints_for(shape, history)
        if any(velocity[FLEXION:OMNIPLANE]):
            knob_map = self._kinematics.knob_map
            there = knob_map.advance(joints[FLEXION:OMNIPLANE], history)
            later = knob_map.knobs([shape[j] + STEP * velocity[j] for j in KNOBS], there)
            for joint, knob_angle in zip(KNOBS, later, strict=True):
                if velocity[joint]:
                    velocity[joint] = (knob_angle - joints[joint]) / STEP
        return Aim(joints, velocity)

    def _hold(self, knob: int, bend: float) -> float:
        change = bend - self._held[knob]
        if change * self._directions[knob] > 0 or abs(change) > self._bands[knob]:
            self._held[knob], self._directions[knob] = bend, math.copysign(1.0, change)
        return self._held[knob]
