"""The demo: a tour that steers both robots, and the report on how they did."""
