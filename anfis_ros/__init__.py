"""What every node shares. `settings`, `state` and `resources` work without ROS."""
