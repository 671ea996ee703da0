"""Send two cycles as a trajectory. Knowing what is coming, the controller tracks it best."""

import math
import time

import rclpy
from rclpy.duration import Duration
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

PERIOD = 6.0

cycles = [
    JointTrajectoryPoint(
        positions=[0.015 - 0.01 * math.cos(math.tau * tick / 100)],
        time_from_start=Duration(seconds=2 + PERIOD * tick / 100).to_msg(),
    )
    for tick in range(201)
]

rclpy.init()
node = rclpy.create_node("cycle_muscle", namespace="pam")
trajectories = node.create_publisher(JointTrajectory, "reference_trajectory", 1)
print("waiting for pam_control_node")
while trajectories.get_subscription_count() == 0:
    time.sleep(0.1)
trajectories.publish(JointTrajectory(joint_names=["contraction"], points=cycles))
trajectories.wait_for_all_acked()
