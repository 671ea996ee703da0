"""Ask solve_ik for an orientation of the tip, and move the probe there."""

from math import degrees, dist, radians

import rclpy
from anfis_suite.srv import SolveIK
from sensor_msgs.msg import JointState
from tf_transformations import quaternion_from_euler

rclpy.init()
node = rclpy.create_node("orient_probe", namespace="tee")
solve_ik = node.create_client(SolveIK, "solve_ik")
move_jp = node.create_publisher(JointState, "move_jp", 1)
measured = []
node.create_subscription(JointState, "measured_js", lambda state: measured.append(state), 1)
if not solve_ik.wait_for_service(timeout_sec=30):
    raise SystemExit("no solve_ik: is tee.launch.py running?")

request = SolveIK.Request(hold_insertion=True)
q = request.target.pose.orientation
q.x, q.y, q.z, q.w = quaternion_from_euler(radians(10), radians(40), radians(30))
future = solve_ik.call_async(request)
rclpy.spin_until_future_complete(node, future)
reply = future.result()
if not reply.success:
    raise SystemExit(reply.message)
print(f"solved to {degrees(reply.orientation_error):.4f}°")

# A goal sent before the nodes have found each other would be lost.
while not (measured and move_jp.get_subscription_count()):
    rclpy.spin_once(node, timeout_sec=0.1)
move_jp.publish(reply.joints)
for _ in range(5000):
    rclpy.spin_once(node, timeout_sec=0.01)
    if dist(measured[-1].position, reply.joints.position) < 1e-3:
        print("arrived")
        break
else:
    raise SystemExit("the probe did not arrive: is it enabled?")
