"""tee_ik_node's services against services of the same types that do nothing."""

import math
import statistics
import time

from anfis_suite.srv import SolveFK, SolveIK, SolveView

from anfis_ros.graph import LocalGraph
from anfis_ros.node import SuiteNode
from anfis_ros.settings import Settings

SERVICES = {"solve_fk": SolveFK, "solve_ik": SolveIK, "solve_view": SolveView}


class IdleNode(SuiteNode):
    def __init__(self):
        super().__init__("idle", Settings())
        for name, kind in SERVICES.items():
            self.create_service(kind, name, lambda _, response: response)


def start(graph, *arguments):
    """The seconds until a node is ready."""
    began = time.perf_counter()
    graph.start(*arguments)
    return time.perf_counter() - began


def compare(graph, label, service, requests, target, namespaces=("anfis",)):
    """Print median round trips, taken in turn so that each node meets the same load."""
    times, replies = {name: [] for name in ("idle", *namespaces)}, []
    for request in requests:
        for name, spans in times.items():
            began = time.perf_counter()
            reply = graph.call(SERVICES[service], f"{name}/{service}", request)
            spans.append(time.perf_counter() - began)
            replies += [reply] * (name == "anfis")
    idle = statistics.median(times["idle"])
    for name in namespaces:
        median = statistics.median(times[name])
        print(
            f"{label}, {name}: {1e6 * median:.0f} µs, {median / idle:.2f}x "
            f"an idle service's {1e6 * idle:.0f} µs" + (f" (target {target}x)" if target else "")
        )
    return replies


def main():
    # Here, so that the idle node does not load them.
    from sensor_msgs.msg import JointState

    from benchmarks.kinematics import in_view, nearby, random_joints
    from tee_ik_node import JOINTS, Kinematics, Pose
    from tee_ik_node.geometry import angle_between
    from tee_ik_node.nodes.messages import write_pose

    def request(kind, pose, present=None, **fields):
        made = kind.Request(**fields)
        write_pose(pose, made.target.pose)
        if present:
            made.state.joints = JointState(name=JOINTS, position=present)
        return made

    kinematics = Kinematics(solver="exact")
    probe = kinematics.probe
    joints = random_joints(probe, 5000)
    with LocalGraph() as graph:
        idle = start(graph, "benchmarks.kinematics_ros:IdleNode", {}, "idle")
        ready = start(graph, "tee_ik_node", {}, "anfis")
        print(f"ready {ready - idle:.2f} s later than an idle node (target 1.5 s)")
        graph.start("tee_ik_node", {"solver": "exact"}, "exact")

        tips = [kinematics.forward(source) for source in joints]
        requests = [request(SolveIK, tip) for tip in tips]
        replies = compare(graph, "solve_ik", "solve_ik", requests, 1.5, ("anfis", "exact"))
        errors = [
            angle_between(kinematics.forward(reply.joints.position).orientation, tip.orientation)
            for reply, tip in zip(replies, tips, strict=True)
            if reply.success
        ]
        print(
            f"solve_ik: worst {math.degrees(max(errors)):.4f}° (target 0.03°), "
            f"{len(tips) - len(errors)} of {len(tips):,} refused (target 0)"
        )
        del joints[1000:]
        requests = [SolveFK.Request(joints=JointState(name=JOINTS, position=j)) for j in joints]
        compare(graph, "solve_fk", "solve_fk", requests, None)
        requests = [request(SolveView, kinematics.forward(j, frame="image")) for j in joints]
        compare(graph, "solve_view, a pose", "solve_view", requests, 5, ("anfis", "exact"))
        for label, presents in (
            ("from nearby", [nearby(probe, source) for source in joints]),
            ("from anywhere", random_joints(probe, len(joints))),
        ):
            requests = [
                request(SolveView, Pose(in_view(kinematics, source)), present, point_only=True)
                for source, present in zip(joints, presents, strict=True)
            ]
            compare(graph, f"solve_view, a point {label}", "solve_view", requests, 5)


if __name__ == "__main__":
    main()
