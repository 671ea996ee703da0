"""What the launch files share."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import rclpy
from ament_index_python import has_resource
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from anfis_ros.executables import EXECUTABLES
from anfis_ros.parameters import SIM_TIME, overrides
from anfis_ros.resources import PACKAGE, locate

Arguments = dict[str, str]

HARMLESS = ("rviz", "frame_prefix")  # so that one set of arguments suits both robots
DISCOVERY_TIME = 1.0  # [s]


def argument(name: str, default: str | None, description: str, *choices: str) -> Any:
    """Declare a launch argument. With no default it is required."""
    return DeclareLaunchArgument(
        name, default_value=default, description=description, choices=list(choices) or None
    )


def describe(namespace: str, actions: Callable[[Arguments], list[Any]], *arguments: Any) -> Any:
    """Return a launch description: the common and the given arguments, then `actions(values)`."""
    declared = [
        argument("namespace", namespace, "Namespace of the nodes."),
        argument("params_file", "", "A ROS parameter file for the nodes."),
        argument("use_sim_time", "", "Follow /clock.", "", "true", "false"),
        *arguments,
    ]

    def start(context: Any) -> list[Any]:
        values, file = context.launch_configurations, context.locals.current_launch_file_path
        # The arguments and the parameter file of an including file may be meant for others.
        outermost = Path(file).name in (Path(word).name for word in sys.argv)
        if outermost:
            _refuse_unknown(Path(file).name, context.argv, [each.name for each in declared])
        started = actions(values)  # first, as it says more exactly what is wrong with a file
        if outermost and namespace and values["params_file"]:
            _refuse_unused_file(values, robot=namespace)
        return started

    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _refuse_unknown(file: str, words: list[str], known: list[str]) -> None:
    """ros2 launch takes any name:=value in silence, even a misspelt limit."""
    for name in (word.partition(":=")[0] for word in words):
        if name not in (*known, *HARMLESS):
            raise ValueError(
                f"{file} has no argument {name}. It takes {', '.join(known)}; "
                "other parameters go in params_file"
            )


def _refuse_unused_file(values: Arguments, robot: str) -> None:
    """ROS passes over an empty file, and over keys for another namespace or a misspelt node."""
    for executable in (name for name in EXECUTABLES if name.startswith(robot)):
        with _visitor(values, executable, "--params-file", *parameter_files(values)) as reader:
            if overrides(reader) or reader.get_parameter(SIM_TIME).value:
                return
    raise ValueError(
        f"params_file sets nothing for the nodes in /{values['namespace'].lstrip('/')}; "
        "put their ros__parameters under the key /**"
    )


def numbers(values: Arguments, names: Iterable[str], kind: type = float) -> dict[str, Any]:
    """Those of the named arguments that were given, as numbers."""
    return {name: kind(values[name]) for name in names if values[name]}


def node(
    values: Arguments,
    executable: str,
    parameters: dict[str, Any] | None = None,
    package: str = PACKAGE,
    last: bool = False,
    **options: Any,
) -> Any:
    """Return a node in the namespace. `parameters` override the file's, unless they are "".

    If one of our nodes fails, the launch fails. It also ends when the `last` node has finished.
    """
    bare = file_parameters(values | {"namespace": "/"}, executable)
    if lost := bare.keys() - file_parameters(values, executable).keys():
        raise ValueError(
            f"params_file gives {executable} {min(lost)} outside its namespace, where it would be "
            f"ignored; write the key as /**/{executable}"
        )

    def on_exit(event: Any, context: Any) -> Any:
        if event.returncode == 1 and package == PACKAGE and not context.is_shutdown:
            raise ChildProcessError(f"{executable} failed; its message is above")
        return Shutdown(reason=f"{executable} has finished") if last else None

    given = {
        # Without the type, launch_ros would read text as YAML.
        name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for name, value in (parameters or {}).items()
        if value != ""
    }
    if values["use_sim_time"]:
        given["use_sim_time"] = values["use_sim_time"] == "true"
    return Node(
        package=package,
        executable=executable,
        namespace=values["namespace"],
        parameters=[*parameter_files(values), given],
        output="screen",
        on_exit=on_exit,
        **options,
    )


def parameter_files(values: Arguments) -> list[str]:
    """The user's parameter file, if any. launch_ros would pass over a missing one."""
    if not values["params_file"]:
        return []
    path = Path(locate(values["params_file"])).expanduser().absolute()
    if not path.is_file():
        raise ValueError(f"params_file: there is no file {path}")
    return [str(path)]


def file_parameters(values: Arguments, executable: str) -> dict[str, Any]:
    """What the user's parameter file gives that node, by dotted name.

    A short-lived node of the same name reads it, so wildcards match exactly as they will for it.
    """
    files = parameter_files(values)
    if not files:
        return {}
    with _visitor(values, executable, "--params-file", *files) as reader:
        return overrides(reader)


def simulator(
    values: Arguments, executable: str, feedback: str, parameters: dict[str, Any] | None = None
) -> Any:
    """Return a simulator's node, unless something already publishes its `feedback` topic.

    That may be a real rig, which a controller that starts enabled would move along with it.
    """
    with _visitor(values, "launch_check") as visitor:
        time.sleep(DISCOVERY_TIME)
        if visitor.count_publishers(feedback):
            raise ValueError(
                f"{visitor.resolve_topic_name(feedback)} already has a publisher. For a real rig "
                "give hardware:=real; to simulate beside it, choose another namespace"
            )
    return node(values, executable, parameters)


@contextlib.contextmanager
def _visitor(values: Arguments, name: str, *arguments: str) -> Iterator[Any]:
    """A short-lived node in the namespace."""
    context = rclpy.Context()
    context.init(args=[], initialize_logging=False)
    try:
        visitor = rclpy.create_node(
            name,
            context=context,
            namespace=values["namespace"],
            cli_args=["--ros-args", *arguments],
            enable_rosout=False,
            start_parameter_services=False,
            automatically_declare_parameters_from_overrides=True,
        )
        yield visitor
        visitor.destroy_node()
    finally:
        context.shutdown()


def chosen(values: Arguments, executable: str, name: str, default: str) -> str:
    """A launch argument that is also a parameter: the argument, else the file's, else `default`.

    The two may not disagree: `hardware:=mock` over a rig's file would drive the rig unasked.
    """
    given, in_file = locate(values[name]), file_parameters(values, executable).get(name, "")
    if given and in_file and given != in_file:
        raise ValueError(f"{name}:={given}, but params_file says {name}: {in_file}")
    return given or in_file or default


def installed(package: str) -> bool:
    """Whether a ROS package is there. The Jazzy wheels lack RViz and robot_state_publisher."""
    return bool(has_resource("packages", package))
