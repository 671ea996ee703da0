"""A JointTrajectory message as checked arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# rclpy decodes a message inside the control loop, which must not stall for as long as a drive's
# timeout. So a message that cannot be within the limit is dropped by its size, undecoded.
MOST_POINTS = 50_000
_LARGEST = 1e6  # [m, rad, m/s, rad/s]


def most_bytes(joints: int) -> int:
    """The size of the longest trajectory allowed, with all four values given for each joint."""
    return 4096 + MOST_POINTS * (8 + 4 * (8 + 8 * joints))


def read(message: Any, known: Sequence[str]) -> tuple[Array, Array, Array]:
    """Times from the start [s] (points,), positions and velocities (points, joints named).

    The velocities have no rows unless every point gives them. Raises ValueError with the reason.
    """
    names, points = list(message.joint_names), message.points
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"unknown joint {unknown[0]!r}; choose from {', '.join(known)}")
    if not names or len(set(names)) < len(names):
        raise ValueError("it must name at least one joint, and each only once")
    if not 0 < len(points) <= MOST_POINTS:
        raise ValueError(f"it has {len(points)} points, and may have 1 to {MOST_POINTS}")
    width = len(names)
    if any(len(p.positions) != width or len(p.velocities) not in (0, width) for p in points):
        raise ValueError("each point needs one position per joint, and as many velocities or none")
    times = np.array([p.time_from_start.sec + p.time_from_start.nanosec * 1e-9 for p in points])
    if times[0] < 0 or np.any(np.diff(times) <= 0):
        raise ValueError("the points' times must start at 0 or later and increase")
    positions = np.array([p.positions for p in points])
    velocities = np.array([p.velocities for p in points if p.velocities]).reshape(-1, width)
    if not (np.all(np.abs(positions) < _LARGEST) and np.all(np.abs(velocities) < _LARGEST)):
        raise ValueError("a position or velocity is not finite, or absurd")
    return times, positions, velocities if len(velocities) == len(points) else velocities[:0]
