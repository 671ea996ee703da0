"""Nodes that do no work, as yardsticks: plain rclpy, and nothing of this project."""

import sys

import rclpy
from std_msgs.msg import Header

if __name__ == "__main__":
    topic, rate = sys.argv[1], float(sys.argv[2])
    rclpy.init(args=[])
    node = rclpy.create_node("idle")
    ticks = node.create_publisher(Header, topic, 10)
    node.create_timer(
        1 / rate, lambda: ticks.publish(Header(stamp=node.get_clock().now().to_msg()))
    )
    node.get_logger().info("ready")
    try:
        rclpy.spin(node)
    except (KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
        sys.exit(0)
