"""The base of both controller nodes: operating state, its services, diagnostics and the stop."""

import functools
import time
from collections.abc import Callable
from typing import Any, Protocol

from anfis_suite.msg import OperatingState
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_srvs.srv import Trigger

from anfis_ros.node import LATCHED, RELIABLE, SuiteNode
from anfis_ros.settings import S
from anfis_ros.state import COMMANDS, Operation, State

REPORT_PERIOD = 1.0  # [s]
LONGEST_STOP = 60.0  # [s]


class Supervised(Protocol):
    """What a plain controller shows to its node."""

    operation: Operation

    @property
    def tracking_error(self) -> float:
        """The present error [m or rad]."""

    @property
    def at_rest(self) -> bool:
        """Whether the safe action that follows leaving the enabled state is complete."""


class ControllerNode(SuiteNode[S]):
    """A node that commands hardware. Call `supervise` at the end of `__init__`."""

    def supervise(
        self, controller: Supervised, rate: float, tick: Callable[[float, float], object]
    ) -> None:
        """Run `tick(now, dt)` at `rate` [Hz], and serve and report the controller's state."""
        self._supervised, self._rate, self._tick = controller, rate, tick
        self._ticks, self._counted_from, self._measured_rate = 0, time.monotonic(), 0.0
        self._states = self.create_publisher(OperatingState, "operating_state", LATCHED)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)
        for command in COMMANDS:
            self.create_service(Trigger, command, functools.partial(self._serve, command))
        controller.operation.listeners.append(self._announce)
        self.loop(rate, self._counted_tick)
        self.create_timer(REPORT_PERIOD, self._measure_rate, clock=self.steady_clock)
        self._announce()

    def wind_down(self) -> None:
        """Disable, and tick on the wall clock until at rest: simulated time may be paused."""
        self._supervised.operation.request("disable", "shutting down")
        period = 1 / self._rate
        for _ in range(round(LONGEST_STOP * self._rate)):
            time.sleep(period)
            self.now += period
            self.stamp = self.get_clock().now().to_msg()
            self._tick(self.now, period)
            if self._supervised.at_rest:
                break
        time.sleep(0.1)  # lets DDS deliver the last command

    def _counted_tick(self, now: float, dt: float) -> None:
        self._ticks += 1
        self._tick(now, dt)

    def _serve(self, command: str, _request: Any, response: Any) -> Any:
        operation = self._supervised.operation
        try:
            operation.request(command)
            response.success, response.message = True, operation.state.value
        except ValueError as error:
            response.message = str(error)
        return response

    def _announce(self) -> None:
        operation = self._supervised.operation
        message = OperatingState(state=operation.state.value, reason=operation.reason)
        message.header.stamp = self.get_clock().now().to_msg()
        self._states.publish(message)
        if operation.state is State.FAULT:
            self.get_logger().error(self._summary())
        else:
            self.get_logger().info(self._summary())
        self._report()

    def _summary(self) -> str:
        operation = self._supervised.operation
        return operation.state.value + (f": {operation.reason}" if operation.reason else "")

    def _measure_rate(self) -> None:
        now = time.monotonic()
        self._measured_rate = self._ticks / (now - self._counted_from)
        self._ticks, self._counted_from = 0, now
        self._report()

    def _report(self) -> None:
        operation = self._supervised.operation
        levels = {State.ENABLED: DiagnosticStatus.OK, State.FAULT: DiagnosticStatus.ERROR}
        values = {
            "state": operation.state.value,
            "reason": operation.reason,
            "loop_rate": f"{self._measured_rate:.1f}",
            "tracking_error": f"{self._supervised.tracking_error:.6g}",
        }
        status = DiagnosticStatus(
            level=levels.get(operation.state, DiagnosticStatus.WARN),
            name=self.get_fully_qualified_name(),
            message=self._summary(),
            hardware_id=self.get_namespace(),
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)
