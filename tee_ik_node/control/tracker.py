"""The tracker's loop: what the model gets wrong is estimated, and taken off the goal."""

import math
from collections import deque
from collections.abc import Sequence

from tee_ik_node.control.settings import ControlSettings
from tee_ik_node.forward import twist_and_swing
from tee_ik_node.geometry import Pose
from tee_ik_node.mounting import Mounting
from tee_ik_node.probe import OMNIPLANE, ROTATION, Joints

QUIET = math.radians(0.05)  # The correction ignores smaller changes, so noise moves no joint.
FROZEN = math.radians(2.0)  # A tracker that repeats itself through this much motion has stopped.
LONGEST_WEIGHT = 0.3  # Of any one pose in the estimate.


class Tracker:
    """Compares tracked poses with the model's shape at the time that they were taken.

    Attributes:
        settings: May be replaced, to change the timing.
        correction: The true shape less the model's. It stays as it is when the tracker drops out.
    """

    def __init__(self, settings: ControlSettings, mounting: Mounting) -> None:
        self.settings = settings
        self._mounting = mounting
        self._heard = -math.inf
        self._shapes: deque[tuple[float, Joints]] = deque()
        self._changed: tuple[Pose, Sequence[float]] | None = None
        self.forget()

    def forget(self) -> None:
        self._estimate = [0.0, 0.0, 0.0]
        self.correction: Joints = (0.0,) * 5

    def is_live(self, now: float) -> bool:
        return now - self._heard <= self.settings.tracker_timeout

    def expect(self, now: float, shape: Joints) -> None:
        """Note the model's present shape, for the pose that will show it."""
        self._shapes.append((now, shape))
        while len(self._shapes) > 1 and self._shapes[1][0] <= now - self._mounting.delay:
            self._shapes.popleft()

    def observe(self, now: float, pose: Pose) -> None:
        """Take a pose as the calibration log had it. An implausible one raises ValueError."""
        if not self._shapes:
            return
        expected = self._shapes[0][1][ROTATION:OMNIPLANE]
        if not self._changed or pose != self._changed[0]:
            self._changed = pose, expected
        elif math.dist(expected, self._changed[1]) > FROZEN:
            raise ValueError("the tracker repeats one pose while the probe moves")
        tracked = twist_and_swing(self._mounting.tip(pose).orientation)
        errors = [math.remainder(a - b, math.tau) for a, b in zip(tracked, expected, strict=True)]
        if (error := math.hypot(*errors)) > self.settings.max_correction:
            raise ValueError(f"the pose is {math.degrees(error):.0f}° from the model's")
        elapsed = now - self._heard if self.is_live(now) else 0.0
        weight = min(elapsed / self.settings.tracker_smoothing, LONGEST_WEIGHT)
        self._heard = now
        self._estimate = [e + weight * (x - e) for e, x in zip(self._estimate, errors, strict=True)]
        each = zip(self.correction[ROTATION:OMNIPLANE], self._estimate, strict=True)
        self.correction = (0.0, *[min(max(old, e - QUIET), e + QUIET) for old, e in each], 0.0)
