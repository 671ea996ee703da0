"""What the launch files share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ament_index_python import has_resource
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from anfis_ros.resources import PACKAGE

Arguments = dict[str, str]


def argument(name: str, default: str | None, description: str, *choices: str) -> Any:
    """Declare a launch argument. With no default it is required."""
    return DeclareLaunchArgument(
        name, default_value=default, description=description, choices=list(choices) or None
    )


def describe(namespace: str, actions: Callable[[Arguments], list[Any]], *arguments: Any) -> Any:
    """Return a launch description: the common and the given arguments, then `actions(values)`."""
    return LaunchDescription(
        [
            argument("namespace", namespace, "Namespace of the nodes."),
            argument("params_file", "", "A ROS parameter file for the nodes."),
            argument("use_sim_time", "false", "Follow /clock.", "true", "false"),
            *arguments,
            OpaqueFunction(function=lambda context: actions(context.launch_configurations)),
        ]
    )


def node(
    values: Arguments,
    executable: str,
    parameters: dict[str, Any] | None = None,
    package: str = PACKAGE,
    **options: Any,
) -> Any:
    """Return a node in the namespace. `parameters` override the file's, unless they are ""."""
    given = {
        # Without the type, launch_ros would read text as YAML.
        name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for name, value in (parameters or {}).items()
        if value != ""
    }
    given["use_sim_time"] = values["use_sim_time"] == "true"
    return Node(
        package=package,
        executable=executable,
        namespace=values["namespace"],
        parameters=[*parameter_files(values), given],
        output="screen",
        **options,
    )


def parameter_files(values: Arguments) -> list[str]:
    """The user's parameter file, if any. launch_ros would pass over a missing one."""
    if not values["params_file"]:
        return []
    path = Path(values["params_file"]).expanduser().absolute()
    if not path.is_file():
        raise ValueError(f"params_file: there is no file {path}")
    return [str(path)]


def installed(package: str) -> bool:
    """Whether a ROS package is there. The Jazzy wheels lack RViz and robot_state_publisher."""
    return has_resource("packages", package)
