"""The recorder beside a drive and a tracker that take turns to report."""

import numpy as np
import pytest

pytest.importorskip("anfis_suite.msg")

from anfis_suite.msg import OperatingState
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

from anfis_ros.node import LATCHED
from anfis_ros.state import State
from tee_ik_node.probe import JOINTS


def test_joints_are_interpolated_to_each_pose_and_logged_through_a_dropout(ros, tmp_path):
    recorder = ros.start("tee_record_node", {"log": (log := tmp_path / "log.csv")})
    ros.collect(JointState, "servo_jp")
    ros.publish("operating_state", OperatingState(state=State.ENABLED.value), LATCHED)
    pose, reports = PoseStamped(), iter(range(1000))
    pose.pose.orientation.w = 1.0

    def take_turns():
        joints = JointState(name=JOINTS, position=[float(next(reports))] * len(JOINTS))
        for topic, message in (("drive_states", joints), ("tracker_pose", pose)):
            ros.publish(topic, message)
            ros.spin(0.02)
        return len(log.read_text().splitlines()) > 20

    ros.wait(take_turns)
    ros.wait(lambda: log.read_text().splitlines()[-1].endswith("nan"))
    assert recorder.stop() == 0
    rows = np.loadtxt(log, delimiter=",", skiprows=1)
    assert np.isfinite(rows[:, :4]).all() and (np.diff(rows[:, 0]) > 0).all()
    knobs = rows[np.isfinite(rows[:, -1]), 2]
    assert np.mean(knobs % 1 > 0) > 0.5  # The drive reported whole numbers only.
