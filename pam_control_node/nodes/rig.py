"""What the nodes that command a muscle share: the sensor in, the command out."""

from typing import TypeVar

from std_msgs.msg import Float64

from anfis_ros.controller import ControllerNode
from anfis_ros.node import RELIABLE, STREAM
from pam_control_node.rig import Rig, RigSettings

R = TypeVar("R", bound=RigSettings)


class RigNode(ControllerNode[R]):
    """Call `connect` at the end of `__init__`."""

    def connect(self, rig: Rig) -> None:
        """Run the rig between `contraction` and `command`."""
        self._rig, self._unit = rig, self.settings.pascals(self.settings.command_unit)
        self._commands = self.create_publisher(Float64, "command", RELIABLE)
        self.subscribe(Float64, "contraction", lambda message: rig.sense(message.data), STREAM)
        self.supervise(rig, self.settings.rate, self._step)

    def commanded(self, pressure: float) -> None:
        """Called after each command [Pa] has gone out."""

    def _step(self, now: float, dt: float) -> None:
        pressure = self._rig.step(dt)
        if pressure is not None:
            self._commands.publish(Float64(data=pressure / self._unit))
            self.commanded(pressure)
        elif now > 5 and self._rig.in_control:
            self.warn("contraction", "waiting for a first reading on contraction")
