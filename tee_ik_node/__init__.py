"""Kinematics of a robotic TEE probe. Nothing here loads ROS; the nodes are in ``nodes``."""

from tee_ik_node.forward import bend_pose, pose_of, poses_of, twist_and_swing
from tee_ik_node.geometry import Pose
from tee_ik_node.probe import JOINTS, Probe

__all__ = ["JOINTS", "Pose", "Probe", "bend_pose", "pose_of", "poses_of", "twist_and_swing"]
