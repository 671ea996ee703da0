"""The controller with the calibrated knob map, on the simulated probe."""

import contextlib
import math

import numpy as np
import pytest

from benchmarks.drive_accuracy import circle_errors, goal_errors, homed_rig, rms
from tee_ik_node.aim import beam_offset
from tee_ik_node.control import ControlSettings
from tee_ik_node.forward import pose_of
from tee_ik_node.geometry import Pose, multiply
from tee_ik_node.probe import FLEXION, LATERAL, Probe
from tee_ik_node.rig import Rig
from tee_ik_node.simulated import SimulatedProbe

BENT = (0.0, 0.2, 0.6, -0.2, 0.0)


@pytest.fixture
def rig(probe_file):
    return homed_rig(probe_file)


def miss(rig, shape):
    return math.degrees(math.dist(rig.simulated.shape, shape))


def test_homing_finds_the_history_from_an_unknown_start(probe_file):
    simulated = SimulatedProbe(Probe())
    for knob in [*np.linspace(0, 0.7, 100), *np.linspace(0.7, 0, 100)]:
        simulated.command({FLEXION: knob, LATERAL: knob})
        simulated.step(0.01)
    rig = Rig(ControlSettings(hardware="sim", probe_file=probe_file), simulated)
    assert not rig.controller.homed and miss(rig, rig.controller.shape) > 5
    rig.goals.home()
    rig.finish()
    assert rig.controller.homed and miss(rig, (0,) * 5) < 0.5


@pytest.mark.parametrize(("tracking", "target"), [(False, 0.5), (True, 0.2)])
def test_random_goals_with_reversals_are_reached(rig, tracking, target):
    rig.tracking = tracking
    assert rms(goal_errors(rig, 16, 0.1)) < target


def test_backlash_is_taken_up_within_the_limits(rig, check_limits):
    rig.goals.move_pose(pose_of(Probe(), BENT))
    rig.finish()
    back = (0.0, 0.2, 0.55, -0.2, 0.0)
    rig.goals.move_pose(pose_of(Probe(), back))
    commands = np.array(rig.finish())
    check_limits(commands, rig.dt * np.arange(len(commands)))
    assert np.ptp(commands[:, FLEXION]) > 0.2 and miss(rig, back) < 0.5


def test_a_noisy_tracker_does_not_make_the_knobs_chatter(rig):
    rig.tracking = True
    rig.goals.move_pose(pose_of(Probe(), BENT))
    rig.finish()
    assert np.degrees(abs(np.diff(rig.run(15), axis=0)).sum(axis=0)).max() < 0.5


@pytest.mark.parametrize("noise", [0.01, 0.3])
def test_a_noisy_stream_does_not_make_the_knobs_chatter(rig, noise):
    draw, commands = np.random.default_rng(0), []
    for _ in range(500):
        shape = draw.normal(BENT, math.radians(noise))
        rig.goals.servo_pose(pose_of(Probe(), shape.tolist()))
        commands += rig.run(0.02)
    steps = np.diff(commands[500:], axis=0)[:, [FLEXION, LATERAL]]
    to_and_fro = abs(steps).sum(axis=0) - abs(steps.sum(axis=0))
    assert np.degrees(to_and_fro).max() < 2  # One crossing and back would be over 20°.


def test_a_lost_tracker_leaves_the_probe_still_and_then_in_open_loop(rig):
    rig.tracking = True
    rig.goals.move_pose(pose_of(Probe(), BENT))
    rig.finish()
    rig.tracking = False
    held = rig.run(1)
    assert held[20] == held[-1] and not rig.controller.tracker.is_live(rig.controller.now)
    assert rms(goal_errors(rig, 6, 0.1)) < 0.5
    assert rig.controller.operation.enabled


@pytest.mark.parametrize("turn", [(0, 0, 0, 1), (0.7, 0, 0, 0.7)], ids=["frozen", "fallen off"])
def test_a_tracker_that_is_wrong_is_ignored(rig, turn):
    pose = Pose((0, 0, 0.088), multiply(pose_of(Probe(), rig.simulated.shape).orientation, turn))
    rig.goals.move_pose(pose_of(Probe(), BENT))
    refusals = 0
    for _ in range(150):
        rig.run(0.024)
        try:
            rig.controller.observe_tracker(pose)
        except ValueError:
            refusals += 1
    assert refusals > 100 and miss(rig, BENT) < 0.6


def test_a_circling_point_stays_on_the_beam_with_two_joints(rig):
    assert rms(circle_errors(rig, 0.005, flexion=30, turns=2)) < 1.0
    assert rig.simulated.joints[0] == rig.simulated.joints[4] == 0


def test_a_swing_across_the_dead_zone_is_not_followed_out_of_phase(rig):
    assert rms(circle_errors(rig, 0.005, flexion=0, turns=2)) < 1.1 * 5 / math.sqrt(2)


@pytest.mark.parametrize("flexion", [6, 9, 12])
def test_a_swing_at_the_edge_of_the_dead_zone_is_no_worse_than_standing_still(rig, flexion):
    assert rms(circle_errors(rig, 0.002, flexion, turns=1)) < 2 / math.sqrt(2)


def test_a_point_is_brought_onto_the_beam(rig):
    rig.goals.move_target(point := (0.05, 0.03, 0.06))
    rig.finish()
    assert beam_offset(Probe(), rig.simulated.shape, point)[1] < 0.001


@pytest.mark.parametrize("seed", range(2))
def test_any_mix_of_requests_keeps_the_limits_and_ends_at_rest(rig, seed, check_limits):
    draw, probe, goals = np.random.default_rng(seed), Probe(), rig.goals
    commands, times = [], []
    for _ in range(40):
        joints = draw.uniform(probe.lower, probe.upper) * [0.05, 1, 1, 1, 1] * draw.choice([0.2, 1])
        pose, point = pose_of(probe, joints.tolist()), draw.normal(0, 0.08, 3)
        some = {j: joints[j] for j in range(5) if draw.random() < 0.5}
        request, *arguments = [
            (goals.move_joints, some),
            (goals.servo_joints, some),
            (goals.move_pose, pose),
            (goals.servo_pose, pose),
            (goals.move_target, point),
            (goals.servo_target, point),
            (goals.follow, range(5), np.array([0.3]), joints[None], draw.normal(0, 9, (1, 5))),
            (goals.home,),
            (rig.controller.operation.request, "pause"),
        ][draw.integers(9)]
        rig.tracking = draw.random() < 0.5
        rig.controller.operation.request("enable")
        for tick in range(draw.integers(200)):
            if tick == 0 or (tick % 9 == 0 and "servo" in request.__name__):
                with contextlib.suppress(ValueError):
                    request(*arguments)
            rig.dt = draw.uniform(0.001, 0.012)
            commands.append(rig.step())
            times.append(rig.controller.now)
    check_limits(commands, times)
    rig.finish()
