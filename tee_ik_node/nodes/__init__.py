"""The probe's ROS nodes."""
