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
    simulate = "rviz:=false" if name == "demo" else "hardware:=sim"
    process = launch(ros, name, f"params_file:={file}", simulate)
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


@pytest.mark.parametrize(
    ("name", "argument", "file", "message"),
    [
        ("pam", "max_presure:=2e5", "/**", "has no argument max_presure"),
        ("pam", "rviz:=false", "pam_control_node", "write the key as /**/pam_control_node"),
        ("pam", "rviz:=false", "/left/**", "sets nothing for the nodes in /pam"),
        ("tee", "rviz:=false", "/**/tee_comand_node", "sets nothing for the nodes in /tee"),
        ("tee", "rviz:=false", "/**/tee_command_node", "different probes"),
        ("pam", "mode:=fast", "/**", "mode must be one of"),
        ("pam_record", "max_pressure:=5", "/**", "max_pressure is in Pa"),
    ],
)
def test_a_setting_that_would_not_apply_fails_the_launch(ros, name, argument, file, message):
    path = ros.folder / "rig.yaml"
    path.write_text(f"{file}:\n  ros__parameters:\n    probe.fan_depth: 0.1\n")
    process = launch(ros, name, f"params_file:={path}", argument)
    assert process.wait(60) == 1
    assert message in process.output


def test_a_pressure_limit_on_the_command_line_holds(ros):
    states = ros.collect(MuscleState, "pam/muscle_state")
    process = launch(ros, "pam", "hardware:=sim", "max_pressure:=2e5")
    ros.wait(lambda: states)
    ros.publish("pam/goal", Float64(data=0.035))
    ros.wait(lambda: states[-1].saturated and states[-1].pressure > 1e5)
    assert max(state.pressure for state in states) == pytest.approx(2e5)
    assert_ends_cleanly(process)
