"""Learning online how the muscle has come to differ from its model."""

from collections import deque
from operator import mul

import numpy as np

_STRIDE = 0.02  # the reference's travel between updates; its range is 2 wide
_FORGETTING = 0.002  # per update, so the memory is about five strokes of travel
_PRIOR = 100.0 * np.eye(6)  # the weights' variance over the error's
_FRICTION = 0.15  # travel over which a change of friction builds up
_MOST = 1.0  # the largest correction


class Adaptation:
    """Recursive least squares for the model's error, as a function of the reference.

    The terms are a cubic in position (load, creep), direction (friction) and speed (delay). They
    come from the reference alone, so the correction is feedforward. Learning and forgetting go
    by travel, not by time: at rest nothing changes. Units are the inverse's scaled ones.
    """

    def __init__(self, delay_steps: int) -> None:
        self._weights, self._covariance = [0.0] * len(_PRIOR), _PRIOR.copy()
        self._terms: deque[tuple[float, ...]] = deque(maxlen=delay_steps)
        self._position = self._learned_at = self._grip = 0.0

    def restart(self, position: float) -> None:
        """Begin a new motion, and keep what was learned."""
        self._terms.clear()
        self._position, self._learned_at, self._grip = position, position, 0.0

    def correction(self, position: float, speed: float) -> float:
        """How far the model will read above the muscle, at a reference moving at speed [1/s]."""
        self._grip = min(max(self._grip + (position - self._position) / _FRICTION, -1.0), 1.0)
        self._position, x = position, min(max(position, -1.0), 1.0)
        terms = 1.0, x, x * x, x * x * x, 0.3 * self._grip, 0.2 * min(max(speed, -3.0), 3.0)
        self._terms.append(terms)
        total: float = sum(map(mul, self._weights, terms))
        return min(max(total, -_MOST), _MOST)

    def learn(self, error: float) -> None:
        """Take the model's present output less the measured one."""
        if not self._terms or abs(self._terms[0][1] - self._learned_at) < _STRIDE:
            return
        terms = self._terms[0]
        self._learned_at, vector = terms[1], np.array(terms)
        surprise = min(max(error - sum(map(mul, self._weights, terms)), -_MOST), _MOST)
        spread = self._covariance @ vector
        gain = spread / (1.0 + spread @ vector)
        self._weights = (self._weights + gain * surprise).tolist()
        # Forgetting leads back to the prior, so the covariance is bounded whatever the motion.
        self._covariance -= gain[:, None] * spread
        self._covariance += _FORGETTING**2 * (_PRIOR - self._covariance)
