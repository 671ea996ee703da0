"""Samples, handed out in scaled blocks so that memory does not grow with their number."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from anfis_core.arrays import Array, Indices, blocks, with_ones


@dataclass(frozen=True, eq=False)
class Data:
    """Inputs X (n, inputs) and targets Y (n, outputs), with the maps that scale them.

    The rules learn what is left after `trend` (terms, outputs), so a ridge pulls them toward it.
    `order` is 1 if consequents have a term for each input and a constant, 0 for a constant alone.
    """

    X: Array
    Y: Array
    x_centre: Array
    x_scale: Array
    y_centre: Array
    y_scale: Array
    order: int
    trend: Array | None = None

    def __len__(self) -> int:
        return len(self.X)

    @property
    def inputs(self) -> int:
        return int(self.X.shape[1])

    @property
    def outputs(self) -> int:
        return int(self.Y.shape[1])

    @property
    def terms(self) -> int:
        """Coefficients in one rule's consequent for one output."""
        return self.order * self.inputs + 1

    def take(self, rows: Indices) -> "Data":
        return replace(self, X=self.X[rows], Y=self.Y[rows])

    def block(self, rows: slice | Indices) -> tuple[Array, Array, Array]:
        """Scaled inputs (inputs, n), consequent terms (terms, n) and targets (outputs, n)."""
        x = (self.X[rows].T.copy() - self.x_centre[:, None]) / self.x_scale[:, None]
        y = (self.Y[rows].T.copy() - self.y_centre[:, None]) / self.y_scale[:, None]
        terms = with_ones(x)[-self.terms :]
        return x, terms, y if self.trend is None else y - self.trend.T @ terms

    def blocks(self, elements_per_sample: int) -> Iterator[tuple[Array, Array, Array]]:
        return map(self.block, blocks(len(self), elements_per_sample))

    def rms(self, squares: Array) -> float:
        """RMS error in the outputs' units, from each scaled output's sum of squared errors."""
        errors = self.y_scale * np.sqrt(squares / self.Y.size)
        return float(np.hypot.reduce(errors))

    def unscale(self, coefficients: Array) -> Array:
        """Consequents (rules, inputs + 1, outputs) in the data's units."""
        scaled = coefficients if self.trend is None else coefficients + self.trend
        consequents = np.zeros((len(scaled), self.inputs + 1, self.outputs))
        consequents[:, -self.terms :] = scaled * self.y_scale
        consequents[:, :-1] /= self.x_scale[:, None]
        consequents[:, -1] += self.y_centre - self.x_centre @ consequents[:, :-1]
        return consequents
