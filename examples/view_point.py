"""Ask solve_view for the joints that centre a point. Usage: view_point.py [FRAME]"""

import sys

import rclpy
from anfis_suite.srv import SolveView
from rclpy.utilities import remove_ros_args

rclpy.init()
node = rclpy.create_node("view_point", namespace="tee")
client = node.create_client(SolveView, "solve_view")
if not client.wait_for_service(timeout_sec=30):
    sys.exit("no solve_view: is tee.launch.py running?")

view = SolveView.Request(point_only=True, held_joints=["insertion"])
# One of the probe's frames, or any that tf2 knows.
view.target.header.frame_id = "".join(remove_ros_args()[1:2])
point = view.target.pose.position
point.x, point.y, point.z = 0.06, 0.02, 0.05
answer = client.call_async(view)
rclpy.spin_until_future_complete(node, answer)
print(answer.result().message)
for name, position in zip(
    answer.result().joints.name, answer.result().joints.position, strict=True
):
    print(f"{name}: {position:.4f}")
sys.exit(not answer.result().success)
