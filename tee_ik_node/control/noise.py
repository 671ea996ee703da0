"""Telling a stream's noise from its motion."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from tee_ik_node.probe import JOINTS, Joints

WINDOW = 0.5  # [s]
FEWEST = 10  # A step spoils three of their seven third differences, which leaves the median.
UPDATE = 0.03  # Per setpoint.
STILL = 2  # Setpoints that scatter by less than this many times the noise are not moving.


class Noise:
    """The white noise on five joints' setpoints.

    Attributes:
        deviation: The standard deviation (5,) of each joint's setpoints about a smooth path.
    """

    def __init__(self) -> None:
        self.deviation = np.zeros(len(JOINTS))
        self._samples: deque[tuple[float, Joints]] = deque(maxlen=200)
        self._values = np.zeros((1, len(JOINTS)))
        self._count = 0

    def add(self, now: float, position: Joints) -> None:
        samples = self._samples
        samples.append((now, position))
        while len(samples) > FEWEST and samples[0][0] < now - WINDOW:
            samples.popleft()
        self._values = np.array([values for _, values in samples])
        if len(samples) > 3:
            # Third differences of white noise have a median size of three standard deviations.
            sizes = np.sort(abs(np.diff(self._values[-FEWEST:], 3, axis=0)), axis=0)
            self._count += 1
            share = max(1 / self._count, UPDATE)
            self.deviation += share * (sizes[len(sizes) // 2] / 3 - self.deviation)

    def is_all(self) -> NDArray[np.bool_]:
        """For each joint, whether noise explains all that its setpoints have lately done."""
        return np.asarray(self._values.std(axis=0) < STILL * self.deviation)
