"""A proportional pressure regulator that fills faster than it vents.

The figures are those fitted to a regulator driving a Festo DMSP-10 in tbazina/pam_lqi_pid.
"""

import math
from collections import deque

SUPPLY = 1e6  # [Pa]

# Share, filling lag [s] and venting lag [s]. Together they give both measured step responses:
# 93% at 50 ms and 7% at 0.76 s when filling, 61% at 84 ms and 39% at 0.99 s when venting.
_BRANCHES = ((0.61, 0.050, 0.084), (0.32, 0.050, 0.99), (0.07, 0.76, 0.99))


class _Delay:
    """A held signal, delayed by any fraction of a step. It is zero before the start."""

    def __init__(self) -> None:
        self._changes: deque[tuple[float, float]] = deque()
        self._value = 0.0

    def step(self, value: float, now: float, dt: float, delay: float) -> float:
        """Take the value held from now for dt, and return the delayed signal's mean over dt."""
        self._changes.append((now + delay, value))
        mean, end = self._value, now + dt
        while self._changes and self._changes[0][0] < end:
            arrival, arrived = self._changes.popleft()
            mean += (arrived - self._value) * min(1.0, (end - arrival) / dt)
            self._value = arrived
        return mean


class Regulator:
    """Turns a command into gauge pressure [Pa], starting vented."""

    def __init__(self) -> None:
        self.pressure = 0.0
        self._time = 0.0
        self._fill, self._vent = _Delay(), _Delay()
        self._branches = [0.0] * len(_BRANCHES)

    def step(self, command: float, dt: float, fill_delay: float, vent_delay: float) -> float:
        """Hold a command [Pa] for dt > 0 [s] and return the pressure reached [Pa]."""
        command = min(max(command, 0.0), SUPPLY)
        early = self._fill.step(command, self._time, dt, fill_delay)
        late = self._vent.step(command, self._time, dt, vent_delay)
        # A rise shows first in the less delayed copy, and a fall last in the more delayed one.
        target = max(early, late) if fill_delay <= vent_delay else min(early, late)
        self._time += dt
        self.pressure = 0.0
        for index, (share, fill_lag, vent_lag) in enumerate(_BRANCHES):
            gap = target - self._branches[index]
            self._branches[index] -= gap * math.expm1(-dt / (fill_lag if gap > 0 else vent_lag))
            self.pressure += share * self._branches[index]
        return self.pressure
