"""What the command, simulator and recording nodes read from messages."""

from collections.abc import Sequence

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

from tee_ik_node.forward import pose_of
from tee_ik_node.geometry import Pose, relative
from tee_ik_node.nodes.frames import Frames
from tee_ik_node.nodes.messages import read_joints, read_pose
from tee_ik_node.probe import JOINTS, Probe, joint_indices


def named_joints(message: JointState) -> dict[int, float]:
    """The positions that a message names, by joint index. It must name at least one."""
    if not message.name:
        raise ValueError(f"it names no joint: the joints are {', '.join(JOINTS)}")
    joints = read_joints(message, [0.0] * len(JOINTS))
    return {joint: joints[joint] for joint in joint_indices(message.name)}


def tracked_pose(
    message: PoseStamped, frames: Frames, probe: Probe, shape: Sequence[float]
) -> Pose:
    """A tracker's pose in `bend_base`, which is also what an empty frame means here."""
    if message.header.frame_id in ("", frames.name("bend_base")):
        return read_pose(message.pose)
    return relative(pose_of(probe, shape, "bend_base"), frames.pose(message, probe, shape))
