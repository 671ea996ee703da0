"""Where the reference will be once a command has taken effect."""

import math
from collections import deque
from collections.abc import Sequence

_WINDOW = 0.05  # [s] over which slopes are taken, which bridges a stream slower than the loop


class History:
    """A signal's recent samples, read a fixed number of steps back, whole or not."""

    def __init__(self, steps: float, value: float) -> None:
        whole = int(steps)
        self._share, self._past = steps - whole, deque([value] * (whole + 2), maxlen=whole + 2)

    def push(self, value: float) -> float:
        """Add the newest sample, and return the delayed one."""
        past = self._past
        past.append(value)
        return past[1] + self._share * (past[0] - past[1])


class Lookahead:
    """Reads a trajectory, or extrapolates a stream, `delay` seconds ahead.

    A slope counts only as far as two windows in a row agree on it. So a smooth reference is
    followed with no lag, while a jump has no slope and is not overshot.

    Attributes:
        samples: How many samples of a trajectory it reads, the present one included.
    """

    def __init__(self, delay: float, dt: float) -> None:
        self._lead, self._window = delay / dt, math.ceil(_WINDOW / dt)
        self._index = round(self._lead)
        self._reach = min(self._index, self._window)
        self.samples = self._index + self._reach + 1
        self._smooth = self._smoother = 0.0
        self._stream: deque[float] = deque(maxlen=2 * self._window + 1)

    def step(self, coming: Sequence[float]) -> tuple[float, float]:
        """The reference then, and its change per step, given the present and coming samples."""
        stream, index = self._stream, self._index
        if len(coming) >= self.samples:
            stream.clear()
            reach, value = self._reach, coming[index]
            earlier, later = value - coming[index - reach], coming[index + reach] - value
            slope = _limited((earlier + later) / 2, earlier, later) / reach
        else:
            index, value = len(coming) - 1, coming[-1]
            stream.extend([value] * (1 if stream else 2 * self._window + 1))
            earlier, later = stream[self._window] - stream[0], value - stream[self._window]
            slope = _limited(later, earlier, later) / self._window
            # The bend is smoothed twice over, as a stream's slope is rough.
            self._smooth += (slope - self._smooth) / self._window
            bend = (self._smooth - self._smoother) / self._window
            self._smoother += bend
            lead = self._lead - index
            slope += bend * self._window / 2
            return value + lead * (slope + bend * lead / 2), slope + bend * lead
        return value + slope * (self._lead - index), slope


def _limited(change: float, earlier: float, later: float) -> float:
    if earlier * later <= 0:
        return 0.0
    return math.copysign(min(abs(change), 2 * abs(earlier), 2 * abs(later)), change)
