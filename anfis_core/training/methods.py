"""The training methods. Each yields its starting state and then one state per epoch."""

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from anfis_core.arrays import Array
from anfis_core.rules import Rules
from anfis_core.training.data import Data
from anfis_core.training.derivatives import descent, gauss_newton, squared_errors
from anfis_core.training.ridge import LeastSquares, Solution

_PRIOR = 0.3
_OCCAM = 1


class State(NamedTuple):
    """A model in training. Without checking data, the state of least `cost` is kept."""

    rules: Rules
    coefficients: Array
    squares: Array
    step: float
    cost: float


class StepSize:
    """Jang's rule: 10% longer after four falls in a row, 10% shorter after two zigzags."""

    def __init__(self, size: float) -> None:
        self.size = size
        self._errors: list[float] = []

    def along(self, direction: Array, error: float) -> Array:
        """Record the present error, and return the step to take in `direction`."""
        self._errors = [*self._errors[-4:], error]
        changes = np.sign(np.diff(self._errors)).tolist()
        if changes in ([-1, -1, -1, -1], [1, -1, 1, -1]):
            self.size *= 1.1 if changes[0] < 0 else 0.9
            self._errors = [error]
        length = float(np.linalg.norm(direction))
        return direction * (min(self.size, 1.0) / length) if length > 0 else direction


def hybrid(start: Solution, data: Data, step: float) -> Iterator[State]:
    """Jang's hybrid rule: least squares for the consequents, a gradient step for the premises."""
    solution, steps = start, StepSize(step)
    while True:
        rules = solution.rules
        squares, downhill, _ = descent(rules, solution.coefficients, data)
        yield State(rules, solution.coefficients, squares, steps.size, squares.sum())
        rules = _moved(rules, steps.along(downhill, squares.sum()))
        solution = LeastSquares(rules, data).solve(start.ridge)


def backprop(start: Solution, data: Data, step: float) -> Iterator[State]:
    """Gradient steps on premises and consequents together, with Jang's step size."""
    rules, coefficients, steps = start.rules, start.coefficients, StepSize(step)
    while True:
        squares, by_premise, by_coefficient = descent(rules, coefficients, data)
        yield State(rules, coefficients, squares, steps.size, squares.sum())
        by_coefficient -= start.penalty * coefficients
        move = steps.along(np.append(by_premise, by_coefficient), squares.sum())
        rules = _moved(rules, move[: len(by_premise)])
        coefficients = coefficients + move[len(by_premise) :].reshape(coefficients.shape)


class _Point:
    """Premises `offset` from their start, in units of their prior, with the best consequents."""

    def __init__(self, solution: Solution, data: Data, offset: Array) -> None:
        self.solution, self.offset = solution, offset
        coefficients = solution.coefficients
        self.squares = squared_errors(solution.rules, coefficients, data)
        misfit = self.squares.sum() + solution.penalty * np.vdot(coefficients, coefficients)
        self.variance = max(float(misfit) / data.Y.size, 1e-30)
        self.cost = data.Y.size * math.log(self.variance) + float(offset @ offset)

    def state(self, step: float) -> State:
        solution = self.solution
        cost = self.cost + _OCCAM * solution.complexity
        return State(solution.rules, solution.coefficients, self.squares, step, cost)


def levenberg_marquardt(start: Solution, data: Data, tune_ridge: bool) -> Iterator[State]:
    """Damped Gauss-Newton steps on the premises, with the consequents solved at each trial.

    A prior holds the premises near their start as firmly as the data is noisy. Training ends
    when no step helps.
    """
    prior = _prior_widths(start.rules)
    point, damping = _Point(start, data, np.zeros(len(prior))), 1e-3
    yield point.state(0.0)
    if not len(prior):
        return
    for epoch in count(1):
        curvature, downhill = gauss_newton(point.solution, data)
        curvature *= np.outer(prior, prior) / point.variance
        downhill = downhill * prior / point.variance - point.offset
        size, identity = max(curvature.diagonal().mean(), 1.0), np.eye(len(prior))
        while True:
            step = np.linalg.solve(curvature + (1 + damping * size) * identity, downhill)
            if np.abs(step).max() < 1 / _PRIOR:
                problem = LeastSquares(_moved(point.solution.rules, step * prior), data)
                trial = _Point(problem.solve(point.solution.ridge), data, point.offset + step)
                if trial.cost < point.cost:
                    break
            damping = max(damping * 5, 0.2 / size)
            if damping > 1e4:
                return
        settled = point.cost - trial.cost < max(0.05, 1e-5 * data.Y.size)
        point, damping = trial, damping / 4
        if tune_ridge and epoch.bit_count() == 1:
            point = _Point(problem.solve(None), data, point.offset)
        yield point.state(float(np.linalg.norm(step * prior)))
        if settled:
            return


def _prior_widths(rules: Rules) -> Array:
    """How far each premise parameter is expected to move."""
    memberships = rules.memberships
    functions = np.array(memberships.counts)[memberships.input_of_term]
    spacing = 2 / functions if rules.is_grid else np.ones(len(functions))
    return _PRIOR * np.where(memberships.is_position, spacing[memberships.term_of_parameter], 1.0)


def _moved(rules: Rules, step: Array) -> Rules:
    return rules.with_memberships(rules.memberships.moved(step))
