"""Plays the excitation on a rig and logs the answer."""

from dataclasses import dataclass

import numpy as np

from anfis_ros.recorder import CsvLog
from anfis_ros.settings import setting
from anfis_ros.state import State
from pam_control_node.excitation import PAPER_PRESSURE, excitation
from pam_control_node.rig import Rig, RigSettings

_SETTLING = 3.0  # [s] at the lower limit before the first row, since a model starts at rest
_NOTICEABLE = 0.75  # of the pressure range: a change that moves any muscle
_GRID = 0.01  # [s]


@dataclass(frozen=True)
class RecorderSettings(RigSettings):
    """What to play, and where the log goes."""

    log: str = setting("muscle.csv", "The log to write; it must not exist yet")
    duration: float = setting(300.0, "Length of the excitation [s]", low=1.0, high=36000.0)
    seed: int = setting(0, "Picks the excitation; take another for a test log", low=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hardware == "real" and not self.max_pressure:
            raise ValueError("max_pressure is needed on real hardware: the muscle is driven to it")


class Recorder(Rig):
    """One recording. A pause holds the pressure; a fault or a disable ends the recording."""

    settings: RecorderSettings

    def __init__(self, settings: RecorderSettings) -> None:
        super().__init__(settings, settings.limits(PAPER_PRESSURE))
        self._signal = excitation(settings.duration, _GRID, self.limits, settings.seed)
        self._grid = np.arange(len(self._signal)) * _GRID
        self._unit = settings.pascals(settings.command_unit)
        self._played = self._elapsed = -_SETTLING
        self._unconfirmed: list[tuple[float, float, float]] = []
        columns = "time [s]", f"command [{settings.command_unit}]", "contraction [m]"
        self.log = CsvLog(settings.log, columns)

    @property
    def progress(self) -> float:
        """The share of the excitation that has been played."""
        return min(max(self._played / self.settings.duration, 0.0), 1.0)

    @property
    def ended(self) -> bool:
        """Whether the recording has begun and stopped, for whatever reason."""
        return self.command is not None and not self.in_control

    def close(self) -> None:
        """Close the log, and remove it if it is empty so that the name is free again."""
        self.log.close()
        if not self.log.rows:
            self.log.path.unlink(missing_ok=True)

    def _drive(self, dt: float) -> float:
        self._elapsed += dt
        if self.operation.state is State.ENABLED:
            self._played += dt
        command = float(np.interp(self._played, self._grid, self._signal))
        self._expect(command, _NOTICEABLE * (self.limits[1] - self.limits[0]))
        # Rows wait until the reading changes, so those of a dead sensor never reach the log.
        if self._unconfirmed and self._unconfirmed[-1][2] != self.measured:
            self._write()
        if self._played >= 0:
            self._unconfirmed.append((round(self._elapsed, 6), command / self._unit, self.measured))
        if self.progress == 1 and self.in_control:
            self._write()
            self.operation.request("disable", "the recording is complete")
        return command

    def _write(self) -> None:
        for row in self._unconfirmed:
            self.log.append(row)
        self._unconfirmed.clear()

    def _obstacle(self) -> str:
        return "the recording has ended" if self.ended else super()._obstacle()
