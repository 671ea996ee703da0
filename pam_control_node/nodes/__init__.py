"""The ROS nodes of the muscle."""
