"""The probe's controller: from goals and feedback to joint commands, with no ROS in it."""

from tee_ik_node.control.controller import ProbeController
from tee_ik_node.control.goals import Goals
from tee_ik_node.control.settings import ControlSettings

__all__ = ["ControlSettings", "Goals", "ProbeController"]
