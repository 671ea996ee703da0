"""Units at the edge: between SI, the command topic and a model's log."""

from dataclasses import dataclass
from pathlib import Path

from anfis_core import Variable, memory, units
from anfis_ros.resources import share
from anfis_ros.settings import Settings, setting

PAPER_REGULATOR = 1e5  # [Pa/V]
SIMULATOR_MODEL = "config/simulated_muscle.json"


@dataclass(frozen=True)
class Wiring(Settings):
    """What both ends of the `command` topic must agree on."""

    rate: float = setting(100.0, "Loop rate [Hz]", low=5.0, high=2000.0)
    command_unit: str = setting("Pa", "Unit of the command topic", choices=("Pa", "V"))
    pascals_per_volt: float = setting(
        0.0,
        "The regulator's gain, needed where the topic or the model is in volts. "
        "0 takes 1 bar per volt, which is refused on real hardware [Pa/V]",
        low=0.0,
        high=1e7,
    )

    def regulator_gain(self) -> float:
        """Pressure per volt [Pa/V]."""
        return self.pascals_per_volt or PAPER_REGULATOR

    def pascals(self, unit: str) -> float:
        """The pressure [Pa] that one unit of pressure or voltage stands for."""
        if _factor(unit, "V"):
            return units.factor(unit, "V") * self.regulator_gain()
        return units.factor(unit, "Pa")


@dataclass(frozen=True)
class MuscleModel:
    """A model of a muscle, with the size in SI of its input's and its output's unit."""

    model: memory.SeriesModel
    pascals: float
    metres: float

    @classmethod
    def load(cls, path: str | Path, wiring: Wiring) -> "MuscleModel":
        """Read a model file; "" is the simulated muscle's. Unknown units are refused."""
        path = Path(path).expanduser() if path else share(SIMULATOR_MODEL)
        model = memory.load(path)
        if len(model.inputs) != 1 or len(model.outputs) != 1:
            raise ValueError(f"{path}: a muscle's model has one input and one output")
        _require_unit(path, model.inputs[0], "a pressure or a voltage", "Pa", "V")
        _require_unit(path, model.outputs[0], "a length", "m")
        command, output = model.inputs[0].unit, model.outputs[0].unit
        return cls(model, wiring.pascals(command), units.factor(output, "m"))

    @property
    def top_pressure(self) -> float:
        """The highest command in the model's log [Pa]."""
        return self.model.inputs[0].high * self.pascals

    @property
    def span(self) -> tuple[float, float]:
        """The least and the most contraction in the model's log [m]."""
        output = self.model.outputs[0]
        return output.low * self.metres, output.high * self.metres

    @property
    def stroke(self) -> float:
        """The width of `span` [m]."""
        return self.span[1] - self.span[0]


def _factor(unit: str, target: str) -> float:
    """One unit in the target's, or 0 if they are not of one kind."""
    try:
        return units.factor(unit, target)
    except ValueError:
        return 0.0


def _require_unit(path: Path, variable: Variable, kind: str, *targets: str) -> None:
    if not any(_factor(variable.unit, target) for target in targets):
        found = f"is in {variable.unit}" if variable.unit else "has no unit"
        raise ValueError(
            f"{path}: {variable.name} {found}, and must be {kind}. Give anfis identify the "
            f"column with its unit, as in '{variable.name}[{targets[-1]}]'"
        )
