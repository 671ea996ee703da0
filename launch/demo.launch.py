"""Both robots, simulated, and a tour that keeps them moving."""

from launch.actions import GroupAction, IncludeLaunchDescription

from anfis_ros.launching import argument, describe, node
from anfis_ros.resources import share


def robot(values, name):
    arguments = {
        "namespace": f"{values['namespace'].rstrip('/')}/{name}".lstrip("/"),
        "params_file": values["params_file"],
        "hardware": "sim",  # a file that says otherwise is refused
    }
    path = str(share(f"launch/{name}.launch.py"))
    return GroupAction([IncludeLaunchDescription(path, launch_arguments=arguments.items())])


def nodes(values):
    values = values | {"params_file": values["params_file"] or str(share("config/demo.yaml"))}
    tour = [node(values, "anfis_tour_node")] if values["tour"] == "true" else []
    return [robot(values, "tee"), robot(values, "pam"), *tour]


def generate_launch_description():
    return describe(
        "",
        nodes,
        argument("frame_prefix", "", "Goes before the name of each frame."),
        argument("rviz", "true", "Start RViz.", "true", "false"),
        argument(
            "tour", "true", "Keep the robots moving; false leaves them to you.", "true", "false"
        ),
    )
