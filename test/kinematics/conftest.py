import numpy as np
import pytest

from tee_ik_node import Kinematics, Probe


@pytest.fixture(scope="session")
def kinematics():
    return Kinematics()


@pytest.fixture(scope="session")
def curved_probe():
    z = np.linspace(0, 0.55, 12)
    points = np.column_stack([0.04 * (1 - np.cos(9 * z)), 0.03 * np.sin(6 * z) ** 2, z])
    return Probe(centre_line=points.ravel())


@pytest.fixture(scope="session")
def curved(curved_probe):
    return Kinematics(curved_probe)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def sample(rng):
    """Random joints over the whole range, with a sixth of the values on a limit."""

    def joints(probe, count):
        parts = rng.uniform(-0.1, 1.1, (count, 5)).clip(0, 1)
        values = probe.lower + parts * np.subtract(probe.upper, probe.lower)
        return [probe.clip(row) for row in values.tolist()]

    return joints
