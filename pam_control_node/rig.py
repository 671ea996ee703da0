"""The safety around anything that commands a muscle: limits, a watched sensor and the safe ramp."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

from anfis_ros.settings import setting
from anfis_ros.state import Operation, State
from pam_control_node.wiring import Wiring

LONGEST_STROKE = 2.5  # [m] a quarter of the longest muscle made; a reading past it is nonsense


@dataclass(frozen=True)
class RigSettings(Wiring):
    """The limits and the safe action of a muscle on a regulator."""

    hardware: str = setting(
        "mock",
        "mock and sim start enabled, for the simulator; real starts disabled and assumes nothing",
        choices=("mock", "sim", "real"),
    )
    min_pressure: float = setting(0.0, "Lowest command [Pa]", low=0.0, high=1e7)
    max_pressure: float = setting(
        0.0,
        "Highest command. 0 takes the highest in the model's log, or 5 bar to record the "
        "simulator [Pa]",
        low=0.0,
        high=1e7,
    )
    safe_pressure: float = setting(
        0.0,
        "Where the command ramps to on a fault, on disable and at exit; never below "
        "min_pressure [Pa]",
        low=0.0,
        high=1e7,
    )
    ramp_time: float = setting(
        1.5, "Time that the safe ramp takes from one limit to the other [s]", low=0.01, high=8.0
    )
    max_contraction: float = setting(
        LONGEST_STROKE, "A reading past this is a fault [m]", low=0.0, high=LONGEST_STROKE
    )
    feedback_timeout: float = setting(
        0.5, "Silence of the sensor that is a fault [s]", low=0.01, high=60.0
    )
    frozen_time: float = setting(
        0.5,
        "How long the reading may stay the same once the muscle should have moved [s]",
        low=0.01,
        high=60.0,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.max_pressure < 1000:
            raise ValueError(f"max_pressure is in Pa, and {self.max_pressure:g} Pa moves nothing")
        self.pascals(self.command_unit)

    def regulator_gain(self) -> float:
        if self.hardware == "real" and not self.pascals_per_volt:
            raise ValueError("pascals_per_volt is needed to use volts on real hardware")
        return super().regulator_gain()

    def limits(self, default_max: float) -> tuple[float, float]:
        """The lowest and highest command [Pa], given what a `max_pressure` of 0 stands for."""
        high = self.max_pressure or default_max
        if self.min_pressure >= high:
            raise ValueError(f"min_pressure must be below max_pressure, which is {high:g} Pa")
        if self.safe_pressure > high:
            raise ValueError(f"safe_pressure must not exceed max_pressure, which is {high:g} Pa")
        return self.min_pressure, high


class Rig(ABC):
    """Runs a subclass's `_drive` while enabled or paused, and ramps to safety otherwise.

    Attributes:
        time: The sum of the steps so far [s].
        measured: The last good reading [m]; NaN before the first.
        command: The last command [Pa]; None until the first time in control.
    """

    def __init__(self, settings: RigSettings, limits: tuple[float, float]) -> None:
        self.settings, self.limits = settings, limits
        self.time, self.measured = 0.0, math.nan
        self.command: float | None = None
        self.operation = Operation(settings.hardware != "real", self._obstacle)
        self.operation.listeners.append(self._forget_motion)
        self._heard = -math.inf
        self._least, self._most, self._explained = math.inf, -math.inf, 0.0

    @property
    def tracking_error(self) -> float:
        """Reference minus reading [m]; 0 where there is no reference."""
        return 0.0

    @property
    def in_control(self) -> bool:
        """Whether the state is enabled or paused."""
        return self.operation.state in (State.ENABLED, State.PAUSED)

    @property
    def at_rest(self) -> bool:
        """Whether the safe ramp is over, or nothing was ever commanded."""
        return self.command in (None, self._safe_pressure)

    def sense(self, contraction: float) -> None:
        """Take a reading [m], or raise ValueError if it cannot be one."""
        low, high = self._plausible()
        if not low <= contraction <= high:
            raise ValueError(f"{contraction:g} is not a reading from {low:.4g} to {high:.4g} m")
        if contraction != self.measured:
            self._forget_motion()
        self.measured, self._heard = contraction, self.time

    def step(self, dt: float) -> float | None:
        """Advance by dt [s] and return the command [Pa], or None if none should be sent."""
        self.time += dt
        if math.isnan(self.measured):
            return None
        if self.in_control and (problem := self._sensor_problem()):
            self.operation.fault(problem)
        if self.in_control:
            self.command = min(max(self.limits[0], self._drive(dt)), self.limits[1])
        elif self.command is not None:
            most = (self.limits[1] - self.limits[0]) * dt / self.settings.ramp_time
            self.command = min(max(self._safe_pressure, self.command - most), self.command + most)
        return self.command

    @abstractmethod
    def _drive(self, dt: float) -> float:
        """The next command [Pa] while in control."""

    def _plausible(self) -> tuple[float, float]:
        """The range of readings [m] outside which the sensor is not believed."""
        return -LONGEST_STROKE, LONGEST_STROKE

    def _expect(self, position: float, noticeable: float) -> None:
        """Fault if the reading stays the same while `position` covers a noticeable range."""
        self._least, self._most = min(self._least, position), max(self._most, position)
        if self._most - self._least < noticeable:
            self._explained = self.time
        elif self.time - self._explained > self.settings.frozen_time:
            self.operation.fault(f"frozen sensor: it stays at {self.measured:g} m")

    def _forget_motion(self) -> None:
        self._least, self._most, self._explained = math.inf, -math.inf, self.time

    def _obstacle(self) -> str:
        return self._sensor_problem()

    def _sensor_problem(self) -> str:
        if self.time - self._heard > self.settings.feedback_timeout:
            return f"stale feedback: no contraction for {self.settings.feedback_timeout:g} s"
        if self.measured > self.settings.max_contraction:
            return f"the contraction of {self.measured:g} m is past max_contraction"
        return ""

    @property
    def _safe_pressure(self) -> float:
        return max(self.settings.safe_pressure, self.limits[0])
