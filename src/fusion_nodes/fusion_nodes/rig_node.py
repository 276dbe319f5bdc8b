"""The base of every node of a rig: lifecycle, parameters and diagnostics."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from fusion_core.errors import FusionError
from fusion_core.health.announcer import Announcer
from fusion_core.health.status import ERROR, WARN, Status
from fusion_core.rig_settings import RigSettings, load_rig
from fusion_nodes import qos
from fusion_nodes.parameters import declare, declare_settings


class RigNode(LifecycleNode, ABC):
    """Settings come from the rig file, then from parameters. A change is validated and applied, or refused whole."""

    finished = False
    fixed_parameters: tuple[str, ...] = ()

    def __init__(self, name: str, rig: str, **options: Any) -> None:
        super().__init__(name, **options)
        describe = ParameterDescriptor(description="A shipped rig's name or a rig file.", read_only=True)
        settings = load_rig(declare(self, "config", rig, describe))
        self._keys = self._parameter_keys(settings)
        self.settings = declare_settings(self, settings, self._keys, self.fixed_parameters)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._configured = self._active = False
        self._failure: FusionError | None = None
        self._announce = Announcer()
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)  # runs on while simulated time is paused
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", qos.RESULTS)
        self.create_timer(1.0, self._publish_diagnostics, clock=self._steady_clock)

    @abstractmethod
    def _parameter_keys(self, settings: RigSettings) -> dict[str, str]:
        """The node's parameters, each with the dotted key of the rig file that it sets."""

    @abstractmethod
    def _apply(self, settings: RigSettings, changed: Collection[str] | None) -> None:
        """Puts settings into force, or raises FusionError having changed nothing. `changed` is None on configure."""

    @abstractmethod
    def _connect(self) -> None: ...

    @abstractmethod
    def _disconnect(self) -> None: ...

    @abstractmethod
    def _statuses(self) -> Iterator[Status]: ...

    def start(self) -> None:
        """Configures and activates, so that no lifecycle manager is needed."""
        if self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
            raise self._failure or FusionError(f"{self.get_name()} could not be configured")
        self.trigger_activate()

    def on_configure(self, state: Any) -> Any:
        try:
            self._apply(self.settings, None)
        except FusionError as error:
            self._failure = error
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        self._configured = True
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: Any) -> Any:
        self._connect()
        self._active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        if self._active:
            self._active = False
            self._disconnect()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> Any:
        self._configured = False
        return self.on_deactivate(state)

    def on_shutdown(self, state: Any) -> Any:
        return self.on_cleanup(state)

    def _LifecycleNodeMixin__on_change_state(self, request: Any, response: Any) -> Any:
        """rclpy lets a request for a transition that is not available end the process. Answer that it failed."""
        try:
            return super()._LifecycleNodeMixin__on_change_state(request, response)
        except RuntimeError as error:
            self.get_logger().warning(str(error))
            response.success = False
            return response

    def destroy_node(self) -> None:
        self.on_cleanup(None)
        super().destroy_node()

    def _on_parameters(self, parameters: Sequence[Any]) -> SetParametersResult:
        changes = {self._keys[p.name]: p.value for p in parameters if p.name in self._keys}
        try:
            if None in changes.values():  # rclpy would undeclare it
                raise FusionError("a parameter cannot be unset; give it a value, or start the node again")
            settings = self.settings.changed(changes, "parameters")
            if self._configured and changes:
                self._apply(settings, changes.keys())
        except FusionError as error:
            self.get_logger().warning(f"Change refused, nothing altered: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = settings
        return SetParametersResult(successful=True)

    def _publish_diagnostics(self) -> None:
        """Whatever is wrong is also logged, once."""
        array = DiagnosticArray()
        array.header.stamp = self.get_clock().now().to_msg()
        node = f"{self.get_namespace().rstrip('/')}/{self.get_name()}".lstrip("/")
        statuses = list(self._statuses()) if self._active else [Status("state", WARN, "inactive")]
        outputs = [p.topic_name for p in self.publishers if "/fusion/" in p.topic_name]
        statuses += [Status("subscribers", ERROR, mismatch) for mismatch in qos.mismatches(self, outputs)]
        array.status = [_status_message(node, status) for status in statuses]
        for status in self._announce(statuses):
            if status.is_fault:
                self.get_logger().warning(f"{status.part}: {status.message}")
            else:
                self.get_logger().info(f"{status.part}: now {status.message}")
        self._diagnostics.publish(array)


def _status_message(node: str, status: Status) -> Any:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in status.values.items()]
    name = f"{node}: {status.part}"
    return DiagnosticStatus(level=bytes([status.level]), name=name, message=status.message, values=pairs)
