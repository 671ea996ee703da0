"""Calibration: from logs of joints and tracked poses to a probe file."""
