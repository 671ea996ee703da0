"""A `Settings` object as the ROS parameters of a node."""

import difflib
import math
from collections.abc import Callable, Mapping
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from anfis_ros.resources import locate
from anfis_ros.settings import Rule, S

SIM_TIME = "use_sim_time"
RCLPY_PARAMETERS = (SIM_TIME, "start_type_description_service")


def overrides(node: Node) -> dict[str, Any]:
    """The parameters that a node was given, with package:// addresses turned into paths.

    The node must have declared its overrides automatically: that is how rclpy lists them.
    """
    declared = node.get_parameters_by_prefix("").items()
    return {name: locate(p.value) for name, p in declared if name not in RCLPY_PARAMETERS}


def declare(node: Node, defaults: S) -> S:
    """Declare every setting, and return `defaults` with the node's overrides applied."""
    given = overrides(node)
    for name in given:
        node.undeclare_parameter(name)
    settings = defaults.updated(_own(given, [name for name, _, _ in defaults.entries()]))
    for name, value, rule in settings.entries():
        plain = list(value) if isinstance(value, tuple) else value
        node.declare_parameter(name, plain, _descriptor(value, rule), ignore_override=True)
    return settings


def watch(node: Node, apply: Callable[[dict[str, Any]], None]) -> None:
    """Call `apply` with each change at run time. A ValueError or OSError refuses the change."""

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        values = {parameter.name: locate(parameter.value) for parameter in parameters}
        if SIM_TIME in values:
            return SetParametersResult(reason=f"{SIM_TIME} can only be set at the start")
        try:
            apply(values)
        except (ValueError, OSError) as error:
            return SetParametersResult(reason=f"{', '.join(values)} refused: {error}")
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)


def _own(given: Mapping[str, Any], known: list[str]) -> dict[str, Any]:
    """Leave out other nodes' parameters, which a shared file holds, but refuse a misspelling."""
    groups = {name.partition(".")[0] for name in known}
    for name in given.keys() - known:
        close = difflib.get_close_matches(name, known, n=1, cutoff=0.9)
        if close or name.partition(".")[0] in groups:
            hint = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise ValueError(f"there is no parameter {name}; the nearest is {hint}")
    return {name: value for name, value in given.items() if name in known}


def _descriptor(value: Any, rule: Rule) -> ParameterDescriptor:
    # Settings check the types themselves, and unlike rclpy they take 100 for 100.0.
    descriptor = ParameterDescriptor(
        description=rule.description,
        additional_constraints=rule.allowed,
        read_only=not rule.live,
        dynamic_typing=True,
    )
    if math.isfinite(rule.high - rule.low):
        if type(value) is float:
            span = FloatingPointRange(from_value=float(rule.low), to_value=float(rule.high))
            descriptor.floating_point_range = [span]
        elif type(value) is int:
            steps = IntegerRange(from_value=int(rule.low), to_value=int(rule.high), step=1)
            descriptor.integer_range = [steps]
    return descriptor
