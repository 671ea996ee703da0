"""pam_control_node: makes a muscle follow goals, streams and trajectories."""

from typing import Any

from anfis_suite.msg import MuscleState
from std_msgs.msg import Float64
from trajectory_msgs.msg import JointTrajectory

from anfis_ros import trajectory
from anfis_ros.node import RELIABLE, STREAM
from pam_control_node.loop import Loop, LoopSettings
from pam_control_node.nodes.rig import RigNode


class ControlNode(RigNode[LoopSettings]):
    def __init__(self) -> None:
        super().__init__("pam_control_node", LoopSettings())
        self._loop = loop = Loop(self.settings)
        self._halvings = 0
        self._muscle_states = self.create_publisher(MuscleState, "muscle_state", RELIABLE)
        self.subscribe(Float64, "goal", lambda message: loop.move(message.data))
        self.subscribe(Float64, "reference", lambda message: loop.stream(message.data), STREAM)
        self.subscribe(
            JointTrajectory,
            "reference_trajectory",
            self._on_trajectory,
            most_bytes=trajectory.most_bytes(1),
        )
        low, high = loop.limits
        model = self.settings.model or "the simulated muscle's model"
        self.get_logger().info(f"{self.settings.mode} on {model}, {low:g} to {high:g} Pa")
        self.connect(loop)

    def reconfigure(self, settings: LoopSettings) -> None:
        self._loop.configure(settings)

    def commanded(self, pressure: float) -> None:
        loop = self._loop
        if loop.controller.halvings > self._halvings:
            self.get_logger().warning("the loop kept oscillating, so its gains were halved")
        self._halvings = loop.controller.halvings
        state = MuscleState(
            reference=loop.reference,
            contraction=loop.measured,
            predicted=loop.predicted,
            pressure=pressure,
            saturated=bool(loop.controller.saturated),
        )
        state.header.stamp = self.stamp
        self._muscle_states.publish(state)

    def _on_trajectory(self, message: Any) -> None:
        times, positions, velocities = trajectory.read(message, [self.settings.joint])
        start = self.seconds_until(message.header.stamp)
        self._loop.play(start + times, positions.ravel(), velocities.ravel())
