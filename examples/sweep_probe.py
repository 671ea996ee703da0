"""Send a joint trajectory: flex the tip, sweep the image plane, and come back."""

import time

import rclpy
from builtin_interfaces.msg import Duration
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

rclpy.init()
node = rclpy.create_node("sweep_probe", namespace="tee")
publisher = node.create_publisher(JointTrajectory, "joint_trajectory", 1)

sweep = JointTrajectory(joint_names=["flexion_knob", "omniplane"])
for seconds, positions in ((2, [0.5, 0.0]), (5, [0.5, 2.0]), (8, [0.0, 0.0])):
    due = Duration(sec=seconds)
    sweep.points.append(JointTrajectoryPoint(positions=positions, time_from_start=due))

print("waiting for tee_command_node")
while not publisher.get_subscription_count():
    time.sleep(0.1)
publisher.publish(sweep)
publisher.wait_for_all_acked()
