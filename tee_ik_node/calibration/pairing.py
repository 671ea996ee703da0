"""Pairing tracked poses with the joints of the same moment."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

PATIENCE = 1.0  # [s] that a pose waits for the next report, before it takes the last.


class Pairing:
    """Holds each pose back until its joints can be interpolated between two reports.

    The last report alone is half a period old on average, which blurs the backlash.
    Times [s] must not run back.
    """

    def __init__(self, joints: Sequence[int]) -> None:
        self._reports: dict[int, deque[tuple[float, float]]] = {j: deque() for j in joints}
        self._poses: deque[tuple[float, Sequence[float]]] = deque()

    def report(self, time: float, positions: Mapping[int, float]) -> None:
        """Take the positions of some joints, by index."""
        needed = self._poses[0][0] if self._poses else time
        for joint in positions.keys() & self._reports:
            reports = self._reports[joint]
            reports.append((time, positions[joint]))
            while len(reports) > 1 and reports[1][0] <= needed:
                reports.popleft()

    def observe(self, time: float, pose: Sequence[float]) -> None:
        """Take a pose. Every joint must have been reported."""
        self._poses.append((time, pose))

    def rows(self, now: float) -> Iterator[list[float]]:
        """Hand out the rows that are ready: the time, the joints and the pose."""
        reports = self._reports.values()
        while self._poses:
            time, pose = self._poses[0]
            if now - time < PATIENCE and any(each[-1][0] < time for each in reports):
                return
            self._poses.popleft()
            yield [time, *(np.interp(time, *np.transpose(each)) for each in reports), *pose]
