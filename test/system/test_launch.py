"""The real `ros2 launch`, which only a ROS install has."""

import math
import shutil
import sys

import pytest

pytest.importorskip("launch_ros")
from anfis_suite.msg import MuscleState
from geometry_msgs.msg import PoseStamped
from rclpy.time import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from anfis_ros.launching import installed
from anfis_ros.resources import share
from tee_ik_node.nodes.messages import read_point

pytestmark = pytest.mark.skipif(
    not (shutil.which("ros2") and installed("anfis_suite")), reason="needs a colcon workspace"
)


def launch(ros, name, *arguments):
    return ros.run(["ros2", "launch", "anfis_suite", f"{name}.launch.py", *arguments])


def assert_ends_cleanly(process):
    assert process.stop() == 0
    output = process.output
    assert output.count("process has finished cleanly") == output.count("process started") > 0
    assert "Traceback" not in output


def test_the_demo_moves_both_robots_in_a_namespace_and_tf_agrees(ros):
    tf2_ros = pytest.importorskip("tf2_ros")
    buffer = tf2_ros.Buffer()
    _listener = tf2_ros.TransformListener(buffer, ros.node)
    tips = ros.collect(PoseStamped, "lab/tee/measured_cp")
    muscle = ros.collect(MuscleState, "lab/pam/muscle_state")
    process = launch(ros, "demo", "rviz:=false", "namespace:=lab", "frame_prefix:=a_")
    ros.wait(lambda: tips and tips[-1].pose.position.x > 0.02)
    ros.wait(lambda: muscle and muscle[-1].contraction > 0.02)
    if installed("robot_state_publisher"):
        ros.wait(lambda: buffer.can_transform("a_base_link", "a_tip", Time()))
        found = buffer.lookup_transform("a_base_link", "a_tip", Time())
        tip = ros.wait(lambda: [tip for tip in tips if tip.header.stamp == found.header.stamp])[0]
        miss = math.dist(read_point(found.transform.translation), read_point(tip.pose.position))
        assert miss < 2e-4
    assert_ends_cleanly(process)


def test_the_command_line_and_the_example_client_reach_a_launched_probe(ros):
    pytest.importorskip("tf_transformations")
    process = launch(ros, "tee", "rviz:=false")
    request = "{target: {pose: {orientation: {y: 0.259, w: 0.966}}}}"
    call = ros.run(["ros2", "service", "call", "/tee/solve_ik", "anfis_suite/srv/SolveIK", request])
    example = ros.run([sys.executable, str(share("examples/orient_probe.py"))])
    assert (call.wait(60), example.wait(60)) == (0, 0)
    assert "success=True" in call.output
    assert "arrived" in example.output
    assert_ends_cleanly(process)


@pytest.mark.parametrize("name", ["demo", "pam", "tee"])
def test_a_real_rigs_parameter_file_never_starts_a_simulation(ros, tmp_path, name):
    file = tmp_path / "rig.yaml"
    file.write_text("/**:\n  ros__parameters:\n    hardware: real\n")
    process = launch(ros, name, f"params_file:={file}", "hardware:=mock", "rviz:=false")
    assert process.wait(60) == 1
    assert "params_file says hardware: real" in process.output
    assert "process started" not in process.output


@pytest.mark.parametrize(
    ("name", "kind", "topic"),
    [
        ("demo", JointState, "/tee/drive_states"),
        ("tee_record", JointState, "/tee/drive_states"),
        ("pam", Float64, "/pam/contraction"),
        ("pam_record", Float64, "/pam/contraction"),
    ],
)
def test_no_simulation_starts_where_a_rig_already_reports(ros, name, kind, topic):
    ros.node.create_publisher(kind, topic, 1)
    process = launch(ros, name, "rviz:=false")
    assert process.wait(60) == 1
    assert f"{topic} already has a publisher" in process.output
    assert "process started" not in process.output
