"""The tracker's loop: what the model gets wrong is estimated, and taken off the goal."""

import math
from collections import deque
from collections.abc import Sequence
from statistics import median

from tee_ik_node.control.settings import ControlSettings
from tee_ik_node.control.shortfall import Shortfall
from tee_ik_node.forward import twist_and_swing
from tee_ik_node.geometry import Pose
from tee_ik_node.mounting import Mounting
from tee_ik_node.probe import OMNIPLANE, ROTATION, Joints

QUIET = math.radians(0.05)  # The correction ignores smaller changes, so noise moves no joint.
FROZEN = math.radians(2.0)  # A tracker that repeats itself through this much motion has stopped.
LONGEST_WEIGHT = 0.3  # Of any one pose in the estimate.
VOTES = 5  # A pose is judged among this many, of which two may be outliers.
OUTLIER = 3  # In median deviations from their median. A steady drift is at two.


class Tracker:
    """Compares tracked poses with the model's shape at the time that they were taken.

    Attributes:
        settings: May be replaced, to change the timing.
        correction: The true shape less the model's. It stays as it is when the tracker drops out.
        offset: Likewise, less the model's for the commands. It adds the drive's `shortfall`.
    """

    def __init__(self, settings: ControlSettings, mounting: Mounting) -> None:
        self.settings = settings
        self._mounting = mounting
        self._heard = -math.inf
        self._shapes: deque[tuple[float, Joints]] = deque()
        self._changed: tuple[Pose, Sequence[float]] | None = None
        self._errors: deque[list[float]] = deque(maxlen=VOTES)
        self.forget()

    def forget(self) -> None:
        self._estimate = [0.0, 0.0, 0.0]
        self.correction: Joints = (0.0,) * 5
        self.offset: Joints = self.correction
        self.shortfall = Shortfall()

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
        if not self.is_live(now):
            self._errors.clear()
        self._errors.append(errors)
        elapsed, self._heard = now - self._heard, now
        if len(self._errors) == VOTES:
            self._learn(min(elapsed / self.settings.tracker_smoothing, LONGEST_WEIGHT))

    def _learn(self, weight: float) -> None:
        each = zip(self._estimate, zip(*self._errors, strict=True), strict=True)
        self._estimate = [old + weight * (_vetted(errors) - old) for old, errors in each]
        self.shortfall.update(weight)
        both = [a + b for a, b in zip(self._estimate, self.shortfall.estimate, strict=True)]
        self.correction = _trail(self.correction, self._estimate)
        self.offset = _trail(self.offset, both)


def _vetted(values: Sequence[float]) -> float:
    """The last value or, if it is an outlier, the median (Hampel's filter)."""
    middle = median(values)
    usual = median([abs(value - middle) for value in values])
    return values[-1] if abs(values[-1] - middle) <= OUTLIER * usual else middle


def _trail(old: Joints, estimate: Sequence[float]) -> Joints:
    """The least change of `old` that brings its rotation and bends within `QUIET` of `estimate`."""
    each = zip(old[ROTATION:OMNIPLANE], estimate, strict=True)
    return (0.0, *[min(max(value, e - QUIET), e + QUIET) for value, e in each], 0.0)
