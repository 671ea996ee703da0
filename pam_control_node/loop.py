"""The muscle's control loop in SI units, with its references and faults, and no ROS."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anfis_ros.settings import setting
from pam_control_node.controller import Controller, Gains
from pam_control_node.references import Path, Stream
from pam_control_node.rig import Rig, RigSettings
from pam_control_node.wiring import MuscleModel

Array = NDArray[np.float64]

_REACH = 0.15  # of the stroke: how far past the model's log a reference may lie
_NOTICEABLE = 0.1  # of the stroke: motion that any working sensor shows
_LEAP = 0.25  # of the stroke: from both the last reading and the model, too far to believe


@dataclass(frozen=True)
class LoopSettings(RigSettings):
    """The controller, and the faults that only it can see."""

    model: str = setting(
        "",
        "Model file from `anfis identify`. Empty takes the simulated muscle's, which is "
        "refused on real hardware",
        live=True,
    )
    mode: str = setting(
        "feedforward",
        "feedforward inverts the model and adds PI; pi is PI alone",
        choices=("feedforward", "pi"),
        live=True,
    )
    kp: float = setting(
        -1.0,
        "Proportional gain; -1 derives it from the model [Pa/m]",
        low=-1.0,
        high=1e12,
        live=True,
    )
    ki: float = setting(
        -1.0,
        "Integral gain; -1 derives it from the model [Pa/(m s)]",
        low=-1.0,
        high=1e12,
        live=True,
    )
    adapt: bool = setting(False, "Keep learning, to follow a changed load", live=True)
    joint: str = setting("contraction", "The joint's name in reference_trajectory")
    goal_speed: float = setting(
        0.04, "Top speed of the move to a goal [m/s]", low=1e-6, high=10.0, live=True
    )
    stream_timeout: float = setting(
        0.5, "Silence of a stream of references that is a fault [s]", low=0.01, high=60.0
    )
    following_limit: float = setting(
        0.2, "Largest lasting error, as a share of the model's stroke", low=0.001, high=10.0
    )
    following_time: float = setting(
        3.0,
        "Time past following_limit, less time within it, that is a fault [s]",
        low=0.01,
        high=3600.0,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hardware == "real" and not self.model:
            raise ValueError(
                "model is needed on real hardware: record the muscle with pam_record.launch.py, "
                "then run anfis identify on the log"
            )


class Loop(Rig):
    """Feed it readings and references, and call `step` at the settings' rate.

    Attributes:
        reference: The present reference [m]. It follows the reading while not in control.
    """

    settings: LoopSettings
    _target: Path | Stream | None
    _early_goal: float | None
    _astray: float

    def __init__(self, settings: LoopSettings) -> None:
        self.muscle = MuscleModel.load(settings.model, settings)
        super().__init__(settings, settings.limits(self.muscle.top_pressure))
        low, high = (limit / self.muscle.pascals for limit in self.limits)
        self.controller = Controller(
            self.muscle.model, 1 / settings.rate, (low, high), settings.mode, adapt=settings.adapt
        )
        self._override_gains(settings)
        self.reference = math.nan
        self._owed, self._due = 0.0, 0
        self.operation.listeners.append(self._drop_reference)
        self._drop_reference()

    @property
    def tracking_error(self) -> float:
        """Reference minus reading [m]."""
        error = self.reference - self.measured
        return 0.0 if math.isnan(error) else error

    @property
    def predicted(self) -> float:
        """The model's answer to the commands so far [m]."""
        return float(self.controller.predicted or 0.0) * self.muscle.metres

    def configure(self, settings: LoopSettings) -> None:
        """Take up changed live settings with no bump, or raise ValueError and change nothing."""
        old, muscle = self.settings, self.muscle
        if settings.model != old.model:
            muscle = MuscleModel.load(settings.model, settings)
        limits = settings.limits(muscle.top_pressure)
        self.controller.configure(
            model=muscle.model,
            limits=(limits[0] / muscle.pascals, limits[1] / muscle.pascals),
            mode=settings.mode,
            adapt=settings.adapt,
            gains=None,
        )
        self._override_gains(settings)
        self.settings, self.muscle, self.limits = settings, muscle, limits

    def move(self, goal: float) -> None:
        """Go to a contraction [m] from `goal_speed` down to rest, and hold it."""
        self._admit(goal, goal)
        if math.isnan(start := self.reference):  # no reading yet, so nowhere to start from
            self._drop_reference()
            self._early_goal = goal
            return
        duration = max(2 * abs(goal - start) / self.settings.goal_speed, 1e-3)
        # No run-up, or a goal that is sent again and again would never get going.
        speeds = [2 * (goal - start) / duration, 0.0]
        self._follow(Path([self.time, self.time + duration], [start, goal], speeds))

    def stream(self, setpoint: float) -> None:
        """Take the next contraction [m] of a stream, which must keep coming."""
        self._admit(setpoint, setpoint)
        if not isinstance(self._target, Stream):
            self._target = Stream()
        self._target.push(self.time, setpoint)
        self._deadline = self.time + self.settings.stream_timeout

    def play(self, times: Array, positions: Array, velocities: Array) -> None:
        """Follow points (n,) at times from now [s], and hold the last. Velocities may be empty."""
        self._admit(positions.min(), positions.max())
        if times[-1] < 0:
            raise ValueError(f"the trajectory ended {-times[-1]:.3g} s ago")
        if times[0] > 0:
            times = np.insert(times, 0, 0.0)
            origin = positions[0] if math.isnan(self.reference) else self.reference
            positions = np.insert(positions, 0, origin)
            velocities = np.insert(velocities, 0, 0.0) if len(velocities) else velocities
        path = Path(self.time + times, positions, velocities)
        if not path.overshoot() <= self.muscle.stroke:
            raise ValueError("the velocities do not fit the positions")
        self._follow(path)

    def step(self, dt: float) -> float | None:
        # The controller's step is fixed, so it makes up for late ticks to stay on time.
        self._owed += dt * self.settings.rate
        self._due = round(self._owed)
        self._owed -= self._due
        command = super().step(dt)
        if not self.in_control:
            self.reference = self.measured
            if command is not None:
                for _ in range(self._due):
                    self.controller.follow(command / self.muscle.pascals, self._reading)
        return command

    def _drive(self, dt: float) -> float:
        if self.command is None:
            self.controller.reset(self._holding_command())
        if self._target is None:
            self.reference, self._target = self.measured, Path([self.time], [self.measured])
            self._found = self.measured
            if self._early_goal is not None:
                self.move(self._early_goal)
        period, (low, high) = 1 / self.settings.rate, self._reach
        for late in reversed(range(self._due)):
            now = self.time - late * period
            if isinstance(self._target, Path):
                wanted = self._target(now + period * np.arange(self.controller.preview))
            else:
                wanted = np.array([self._target(now - period)])  # it arrived during the last tick
            # A muscle that was found out of reach is held there, and not pulled in.
            wanted = wanted.clip(min(low, self._found), max(high, self._found))
            self.reference = float(wanted[0])
            self.controller.step(wanted / self.muscle.metres, self._reading)
        self._watch(dt)
        return self.controller.command * self.muscle.pascals

    def _watch(self, dt: float) -> None:
        settings, stroke = self.settings, self.muscle.stroke
        self._expect(self.predicted, _NOTICEABLE * stroke)
        if self.time > self._deadline:
            self.operation.fault(f"stalled stream: no reference for {settings.stream_timeout:g} s")
        # Time within the limit only pays the count back, or an oscillation would never add up.
        astray = abs(self.tracking_error) > settings.following_limit * stroke
        self._astray = max(self._astray + (dt if astray else -dt), 0.0)
        if self._astray > settings.following_time:
            self.operation.fault(f"following error: {self.tracking_error * 1e3:.1f} mm")

    def _holding_command(self) -> float:
        """The command that holds the muscle where it is found, in the middle of its loop."""
        commands = np.linspace(*self.controller.limits, 200)
        outputs = np.array([self.muscle.model.start(command).output for command in commands])
        return float(commands[np.argmin(np.abs(outputs - self._reading))])

    def _override_gains(self, settings: LoopSettings) -> None:
        if max(settings.kp, settings.ki) >= 0:
            derived, scale = self.controller.gains, self.muscle.metres / self.muscle.pascals
            kp = settings.kp * scale if settings.kp >= 0 else derived.kp
            ki = settings.ki * scale if settings.ki >= 0 else derived.ki
            self.controller.configure(gains=Gains(kp, ki))

    def _admit(self, least: float, most: float) -> None:
        self.operation.require_enabled()
        low, high = self._reach
        for value in (least, most):
            if not low <= value <= high:
                raise ValueError(f"{value:g} m is not within reach, {low:.4g} to {high:.4g} m")

    def _follow(self, path: Path) -> None:
        self._target, self._deadline = path, math.inf

    def _drop_reference(self) -> None:
        self._target = self._early_goal = None
        self._deadline, self._astray = math.inf, 0.0
        self.reference = self._found = self.measured

    def _plausible(self) -> tuple[float, float]:
        if self.in_control and self.command is not None:
            # Believed, an unplugged sensor's drop to zero would get full pressure in answer.
            low, high = sorted((self.measured, self.predicted))
            return low - _LEAP * self.muscle.stroke, high + _LEAP * self.muscle.stroke
        low, high = self.muscle.span
        return low - 2 * self.muscle.stroke, high + 2 * self.muscle.stroke

    @property
    def _reach(self) -> tuple[float, float]:
        (low, high), margin = self.muscle.span, _REACH * self.muscle.stroke
        return low - margin, min(high + margin, self.settings.max_contraction)

    @property
    def _reading(self) -> float:
        return self.measured / self.muscle.metres
