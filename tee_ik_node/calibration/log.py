"""A log of joints and tracked poses."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tee_ik_node.forward import twist_and_swing
from tee_ik_node.geometry import ARRAYS, Pose
from tee_ik_node.mounting import Mounting

Array = NDArray[Any]

IDLE = 0.02  # A knob that covers less than this share of the other's travel stands still.
TREMOR = 0.02  # A smaller turn back, as a share of the travel, is no reversal.


@dataclass(frozen=True)
class Log:
    """One unbroken recording.

    Attributes:
        knobs: Flexion and lateral knob (n, 2) [rad].
        rotation: The handle's rotation (n,) [rad].
        orientations: Tracked unit quaternions (n, 4).
        positions: Tracked positions (n, 3) [m], if there are any.
        time: (n,) [s], never decreasing, if the log has a clock.
    """

    knobs: Array
    rotation: Array
    orientations: Array
    positions: Array | None = None
    time: Array | None = None
    source: str = "the log"

    @property
    def poses(self) -> Pose:
        """The tracked poses as one `Pose` of arrays."""
        positions = np.zeros((len(self.knobs), 3)) if self.positions is None else self.positions
        return Pose(tuple(positions.T), tuple(self.orientations.T))

    @cached_property
    def turned(self) -> list[int]:
        """Which knobs move in this log."""
        travel = np.ptp(self.knobs, axis=0)
        return [knob for knob in range(2) if travel[knob] > IDLE * travel.max()]

    def bends(self, mounting: Mounting) -> Array:
        """The tracked bends (n, 2) [rad]."""
        return np.column_stack(twist_and_swing(mounting.tip(self.poses).orientation, ARRAYS)[1:])

    def reversals(self, knob: int) -> list[int]:
        """The rows at which a knob turns back."""
        values = self.knobs[:, knob]
        least, points = TREMOR * np.ptp(values), values.tolist()
        rows, extreme, direction = [], 0, 0.0
        for row, value in enumerate(points):
            change = value - points[extreme]
            if change * direction > 0:
                extreme = row
            elif abs(change) > least:
                rows += [extreme] if direction else []
                extreme, direction = row, change
        return rows


def delayed(values: Array, time: Array | None, delay: float) -> Array:
    """The values (n,) as they were `delay` [s] before each row."""
    return values if time is None or not delay else np.interp(time - delay, time, values)
