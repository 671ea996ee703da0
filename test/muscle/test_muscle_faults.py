"""pam_control_node over DDS, on a rig that this process plays on a simulated clock."""

import math
import signal
import time

import numpy as np
import pytest

pytest.importorskip("anfis_suite.msg", reason="needs ROS 2 and the built interfaces")

from anfis_suite.msg import MuscleState, OperatingState
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.duration import Duration
from rclpy.parameter import Parameter
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from anfis_ros.node import LATCHED, STREAM, WARNING_PERIOD
from anfis_ros.resources import share
from anfis_ros.trajectory import MOST_POINTS
from pam_control_node.muscle import Muscle, MuscleSettings
from pam_control_node.wiring import SIMULATOR_MODEL

DT, SAFE, TOP = 0.02, 0.5e5, 4.5e5
RAMP_STEP = TOP * DT / 1.5
REAL = {
    "hardware": "real",
    "model": share(SIMULATOR_MODEL),
    "rate": 1 / DT,
    "max_pressure": TOP,
    "safe_pressure": SAFE,
    "use_sim_time": True,
}


class Bench:
    """A muscle with a best-effort sensor, stepped in time with the controller."""

    def __init__(self, ros, namespace, **parameters):
        self.ros, self.namespace, self.parameters = ros, namespace, REAL | parameters
        self.muscle, self.clock = Muscle(MuscleSettings(sensor_step=5e-5)), 100.0
        self.sensor = lambda: self.muscle.measured
        self.sent = ros.collect(Float64, f"/{namespace}/command")
        self.ticks = ros.collect(MuscleState, f"/{namespace}/muscle_state")
        self.states = ros.collect(OperatingState, f"/{namespace}/operating_state", LATCHED)
        self.start()

    def start(self):
        arguments = ["-r", f"/clock:=/{self.namespace}/clock"]
        self.process = self.ros.start(
            "pam_control_node", self.parameters, self.namespace, arguments
        )
        self.commanding = False

    def send(self, topic, message, *qos):
        message = Float64(data=message) if isinstance(message, float) else message
        self.ros.publish(f"/{self.namespace}/{topic}", message, *qos)

    def call(self, service):
        return self.ros.call(Trigger, f"/{self.namespace}/{service}")

    def run(self, seconds, each_tick=lambda: None):
        """Return the commands sent meanwhile."""
        first = len(self.sent)
        for _ in range(round(seconds / DT)):
            count, self.clock = len(self.sent), self.clock + DT
            if (reading := self.sensor()) is not None:
                self.send("contraction", reading, STREAM)
            each_tick()
            self.send("clock", Clock(clock=Time(seconds=self.clock).to_msg()))
            deadline = time.monotonic() + (0.5 if self.commanding else 0.01)
            self.ros.wait(lambda n=count, d=deadline: len(self.sent) > n or time.monotonic() > d)
            self.commanding |= len(self.sent) > count
            self.muscle.step(self.sent[-1].data if self.sent else 0.0, DT)
        return self.commands[first:]

    def enable(self):
        # Asked until it is so: after a kill, a request may still go to the dead server.
        client = self.ros.node.create_client(Trigger, f"/{self.namespace}/enable")

        def enabled():
            client.call_async(Trigger.Request())
            self.run(0.1)
            return self.states and self.states[-1].state == "ENABLED"

        self.ros.wait(enabled)
        self.ros.node.destroy_client(client)

    def hold(self, goal):
        self.sensor = lambda: self.muscle.measured
        self.enable()
        self.send("goal", goal)
        self.run(2.5)
        assert self.muscle.contraction == pytest.approx(goal, abs=5e-4)

    def assert_ramps_to_safety(self, state, reason, each_tick=lambda: None):
        self.ros.wait(lambda: (self.run(DT, each_tick), self.states[-1].state == state)[1], 30)
        assert reason in self.states[-1].reason
        ramp = self.run(1.7)
        assert ramp[0] > ramp[-1] == SAFE
        assert np.all((np.diff(ramp) <= 0) & (np.diff(ramp) > -2.01 * RAMP_STEP))

    @property
    def commands(self):
        return np.array([message.data for message in self.sent])


@pytest.fixture(scope="module")
def shared_bench(module_ros):
    return Bench(module_ros, "shared")


@pytest.fixture
def bench(shared_bench):
    shared_bench.hold(0.02)
    yield shared_bench
    assert np.all((shared_bench.commands >= 0) & (shared_bench.commands <= TOP))
    assert "Traceback" not in shared_bench.process.output


def trajectory(times, positions, names=("contraction",)):
    points = [
        JointTrajectoryPoint(positions=[x], time_from_start=Duration(seconds=t).to_msg())
        for t, x in zip(times, positions, strict=True)
    ]
    return JointTrajectory(joint_names=list(names), points=points)


def test_real_hardware_gets_no_command_until_enabled_and_no_goal_is_kept(module_ros):
    bench = Bench(module_ros, "fresh")
    assert "stale feedback" in bench.call("enable").message
    bench.send("goal", 0.03)
    bench.run(0.5)
    assert (bench.sent, bench.states[-1].state) == ([], "DISABLED")
    start = bench.muscle.contraction
    bench.enable()
    assert len(bench.run(2.0))
    assert bench.muscle.contraction == pytest.approx(start, abs=3e-4)


def test_stale_feedback_is_a_fault_that_diagnostics_report(bench):
    reports = bench.ros.collect(DiagnosticArray, "/diagnostics")
    bench.sensor = lambda: None
    bench.assert_ramps_to_safety("FAULT", "stale feedback")
    assert not bench.call("enable").success
    bench.ros.wait(lambda: any("stale feedback" in r.status[0].message for r in reports))


def test_a_stalled_stream_is_a_fault_but_a_goal_is_held(bench):
    bench.run(1.0, lambda: bench.send("reference", 0.022))
    bench.send("goal", 0.021)
    bench.run(1.5)
    assert bench.states[-1].state == "ENABLED"
    bench.run(0.2, lambda: bench.send("reference", 0.021))
    bench.assert_ramps_to_safety("FAULT", "stalled stream")


def test_a_frozen_sensor_is_a_fault(bench):
    stuck = bench.muscle.measured
    bench.sensor = lambda: stuck
    bench.send("goal", 0.026)
    bench.assert_ramps_to_safety("FAULT", "frozen sensor")


def test_a_muscle_that_cannot_follow_is_a_fault(bench):
    random = np.random.default_rng(0)
    bench.sensor = lambda: min(bench.muscle.measured, 0.02) + random.normal(0, 2e-5)
    bench.send("goal", 0.035)
    bench.assert_ramps_to_safety("FAULT", "following error")


def test_disable_ramps_down_and_enable_neither_replays_nor_jumps(bench):
    assert bench.call("disable").success
    bench.assert_ramps_to_safety("DISABLED", "")
    bench.run(4.0)
    rest = bench.muscle.contraction
    bench.enable()
    assert abs(bench.run(2.0)[0] - SAFE) < RAMP_STEP
    assert bench.muscle.contraction == pytest.approx(rest, abs=3e-4)


def test_pause_holds_the_position_and_drops_the_trajectory(bench):
    bench.send("reference_trajectory", trajectory([5.0], [0.035]))
    bench.run(1.0)
    assert bench.call("pause").success
    paused_at = bench.muscle.contraction
    assert paused_at == pytest.approx(0.023, abs=1e-3)
    bench.run(1.0)
    assert bench.call("resume").success
    bench.run(2.0)
    assert bench.muscle.contraction == pytest.approx(paused_at, abs=5e-4)


def test_bad_messages_are_dropped_with_few_warnings_and_the_next_good_one_works(bench):
    before, began = bench.process.output.count("dropped a message on goal"), time.monotonic()
    for value in [math.nan, math.inf, -1.0, 20.0] * 10:
        bench.send("contraction", value, STREAM)
        for topic in ("goal", "reference"):
            bench.send(topic, value)
        bench.run(DT)
    bad = [
        JointTrajectory(),
        trajectory([], []),
        trajectory([1.0], [0.03], names=["elbow"]),
        trajectory([1.0], [0.03], names=["contraction"] * 2),
        trajectory([1.0, 1.0], [0.03, 0.03]),
        trajectory([0.1, 2.0], [0.03, math.nan]),
        trajectory([0.1, 2.0], [0.03, 3.0]),
        trajectory([0.1, 2.0], [0.03, 1e308]),
        JointTrajectory(joint_names=["contraction"], points=[JointTrajectoryPoint()]),
    ]
    for message in bad:
        bench.send("reference_trajectory", message)
        bench.run(0.1)
    assert (bench.states[-1].state, bench.ticks[-1].reference) == ("ENABLED", 0.02)
    warnings = bench.process.output.count("dropped a message on goal") - before
    assert 1 <= warnings <= 1 + (time.monotonic() - began) / 2
    bench.send("reference_trajectory", trajectory([1.0], [0.025]))
    bench.run(2.0)
    assert bench.muscle.contraction == pytest.approx(0.025, abs=5e-4)


@pytest.mark.parametrize(("points", "words"), [(MOST_POINTS + 1, "points"), (120_000, "bytes")])
def test_a_trajectory_past_the_limit_is_refused(bench, points, words):
    message = trajectory([1.0], [0.03])
    message.points *= points
    before = len(bench.process.output)
    bench.ros.spin(WARNING_PERIOD)
    bench.send("reference_trajectory", message)
    bench.ros.wait(lambda: words in bench.process.output[before:])
    bench.run(0.2)
    assert (bench.states[-1].state, bench.ticks[-1].reference) == ("ENABLED", 0.02)


def test_a_pause_and_a_jump_back_of_simulated_time_disturb_nothing(bench):
    bench.send("reference_trajectory", trajectory([2.0], [0.03]))
    bench.run(1.0)
    bench.ros.spin(0.1)
    count = len(bench.sent)
    bench.ros.spin(0.8)
    assert len(bench.sent) == count
    bench.clock -= 50.0
    assert np.abs(np.diff(bench.run(2.5))).max() < 0.1 * TOP
    assert bench.states[-1].state == "ENABLED"
    assert bench.muscle.contraction == pytest.approx(0.03, abs=5e-4)


def test_parameters_change_with_no_bump_and_bad_ones_are_refused_by_name(bench):
    def change(name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return bench.ros.call(SetParameters, "/shared/pam_control_node/set_parameters", request)

    for name, value in [("mode", "bang"), ("kp", -5.0), ("model", "none.json"), ("rate", 10.0)]:
        result = change(name, value).results[0]
        assert not result.successful
        assert name in result.reason
    for name, value in [("mode", "pi"), ("ki", 1e6), ("ki", -1.0), ("mode", "feedforward")]:
        last = bench.commands[-1]
        assert change(name, value).results[0].successful
        assert np.abs(bench.run(0.2) - last).max() < 0.01 * TOP


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ramps_to_the_safe_pressure_even_while_time_is_paused(module_ros, number):
    bench = Bench(module_ros, number.name.lower())
    bench.hold(0.02)
    first = len(bench.sent) - 1
    bench.process.send_signal(number)
    module_ros.wait(lambda: bench.process.poll() is not None and bench.sent[-1].data == SAFE)
    assert bench.process.returncode == 0
    assert "Traceback" not in bench.process.output
    assert np.abs(np.diff(bench.commands[first:])).max() <= 1.01 * RAMP_STEP


def test_after_a_kill_it_takes_the_muscle_over_where_it_is(module_ros):
    bench = Bench(module_ros, "killed")
    bench.hold(0.03)
    bench.process.kill()
    bench.start()
    module_ros.wait(lambda: bench.states[-1].state == "DISABLED")
    assert not len(bench.run(0.2))
    bench.enable()
    path = []
    commands = bench.run(3.0, lambda: path.append(bench.muscle.contraction))
    assert np.all((commands >= 0) & (commands <= TOP))
    np.testing.assert_allclose(path, 0.03, atol=0.002)


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"hardware": "real"}, "model is needed"),
        (REAL | {"command_unit": "V"}, "pascals_per_volt"),
        ({"safe_pressure": 9e5}, "safe_pressure"),
    ],
)
def test_unsafe_settings_are_refused_at_the_start(module_ros, parameters, words):
    process = module_ros.start("pam_control_node", parameters, "refused", wait=False)
    assert process.wait(60) != 0
    assert words in process.output
    assert "Traceback" not in process.output
