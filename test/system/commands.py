"""What must hold for every command that the controllers publish."""

import numpy as np

from tee_ik_node import Probe

TOP_PRESSURE = 4e5
PAUSE = 0.2  # [s] of silence, after which the controller starts again from the drive's feedback


def stamps(messages):
    nanoseconds = np.array([m.header.stamp.sec * 10**9 + m.header.stamp.nanosec for m in messages])
    return (nanoseconds - nanoseconds[0]) * 1e-9


def assert_probe_within_limits(commands):
    probe, positions = Probe(), np.array([command.position for command in commands])
    assert np.all((positions >= probe.lower) & (positions <= probe.upper))
    assert np.all(np.abs([c.velocity for c in commands]) <= np.multiply(probe.max_speed, 1 + 1e-9))
    gaps, steps = np.diff(stamps(commands))[:, None], np.abs(np.diff(positions, axis=0))
    assert np.all((steps <= gaps * probe.max_speed + 1e-6) | (gaps > PAUSE))
    assert np.ptp(positions[:, 1]) > 0.1, "the probe hardly moved, so this shows nothing"


def assert_muscle_within_limits(commands):
    pressures = np.array([command.data for command in commands])
    assert np.all((pressures >= 0) & (pressures <= TOP_PRESSURE))
    assert np.ptp(pressures) > 0.2 * TOP_PRESSURE, "the muscle hardly moved, so this shows nothing"
