"""Stream setpoints for five seconds. When a stream ends, the muscle goes to its safe pressure."""

import math
import time

import rclpy
from std_msgs.msg import Float64

rclpy.init()
reference = rclpy.create_node("stream_muscle", namespace="pam").create_publisher(
    Float64, "reference", 1
)
start = time.monotonic()
while (elapsed := time.monotonic() - start) < 5:
    reference.publish(Float64(data=0.01 * (1 - math.cos(math.tau * elapsed / 5))))
    time.sleep(0.01)
