"""The probe: IK services, the command node, the robot model, RViz and the simulator."""

from launch.actions import LogInfo

from anfis_ros.launching import (
    argument,
    chosen,
    describe,
    file_parameters,
    installed,
    node,
    simulator,
)
from anfis_ros.resources import share
from tee_ik_node.description import robot_description
from tee_ik_node.probe import Probe
from tee_ik_node.probe_file import load_probe

COMMAND = "tee_command_node"


def nodes(values):
    if probe_of(values, COMMAND) != probe_of(values, "tee_ik_node"):
        raise ValueError("params_file gives the nodes different probes; put `probe` under /**")
    hardware = chosen(values, COMMAND, "hardware", "mock")
    prefix = {"frame_prefix": chosen(values, COMMAND, "frame_prefix", "")}
    shared = prefix | {"probe_file": chosen(values, COMMAND, "probe_file", "")}
    actions = [
        node(values, "tee_ik_node", shared),
        node(values, COMMAND, shared | {"hardware": hardware}),
    ]
    if hardware == "sim":
        actions.append(simulator(values, "tee_sim_node", "drive_states", prefix))
    return actions + display(values, shared["frame_prefix"], shared["probe_file"])


def probe_of(values, executable):
    given = file_parameters(values, executable).items()
    return Probe().updated(
        {n.removeprefix("probe."): v for n, v in given if n.startswith("probe.")}
    )


def display(values, prefix, probe_file):
    probe, _ = load_probe(probe_of(values, COMMAND), probe_file)
    # The links carry the prefix already, so robot_state_publisher must not add one from the file.
    model = {"robot_description": robot_description(probe, prefix)}
    wanted = {"robot_state_publisher": {"parameters": model}}
    if values["rviz"] == "true":
        view = ["-d", str(share("config/probe.rviz")), "-f", f"{prefix}base_link"]
        wanted["rviz2"] = {"arguments": view}
    return [
        node(values | {"params_file": ""}, name, package=name, **options)
        if installed(name)
        else LogInfo(msg=f"{name} is not installed, so it is left out")
        for name, options in wanted.items()
    ]


def generate_launch_description():
    return describe(
        "tee",
        nodes,
        argument("hardware", "", "mock (the default), sim for tee_sim_node, or real."),
        argument("probe_file", "", "A probe file from `anfis calibrate`."),
        argument("frame_prefix", "", "Goes before the name of each frame."),
        argument("rviz", "true", "Start RViz.", "true", "false"),
    )
