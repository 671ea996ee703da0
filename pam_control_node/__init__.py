"""Pneumatic muscles: plants, controllers and their nodes. Importing this loads no ROS."""
