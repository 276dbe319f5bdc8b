"""Plays the cameras and the consumers around a rig that runs in other processes."""

import os
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import suppress

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from fusion_msgs.msg import DetectionArray
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CompressedImage, Image

from fusion_core.frames import Frame
from fusion_core.images.codecs import compress
from fusion_core.images.messages import stamp_ns
from fusion_nodes.conversions import byte_array, header_of, image_message
from fusion_nodes.harness import RIG

PERIOD_NS = 33_333_333


class Graph:
    def __init__(self, namespace, log_path):
        self.namespace, self._log_path = namespace, log_path
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("tester", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._processes, self.cameras, self._subscribed = [], {}, []
        self.received = defaultdict(list)
        self.statuses = {}
        self.stamp_ns = 10**9
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 20)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        self._executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)
        print(self.log)
        assert "Traceback" not in self.log

    @property
    def log(self):
        return self._log_path.read_text() if self._log_path.exists() else ""

    def start(self, command, **options):
        with self._log_path.open("a") as log:
            process = subprocess.Popen(
                list(map(str, command)), stdout=log, stderr=log, start_new_session=True, **options
            )
        self._processes.append(process)
        return process

    def start_node(self, command=RIG, **parameters):
        values = [part for name, value in parameters.items() for part in ("-p", f"{name}:={value}")]
        return self.start([*command, "--ros-args", "-r", f"__ns:={self.namespace}", *values])

    def wait_for(self, condition, timeout_s=60):
        deadline_s = time.monotonic() + timeout_s
        while not (result := condition()):
            assert time.monotonic() < deadline_s, "timed out"
            self._executor.spin_once(timeout_sec=0.01)
        return result

    def pause(self, seconds):
        until_s = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() > until_s)

    def listen(self, topic, kind):
        self.node.create_subscription(kind, topic, self.received[topic].append, 50)
        self._subscribed.append(self.node.resolve_topic_name(topic))

    def add_cameras(self, sensors=("visible", "thermal"), reliable=True, compressed=False):
        qos = QoSProfile(depth=5, reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT)
        kind, suffix = (CompressedImage, "/compressed") if compressed else (Image, "")
        for sensor in sensors:
            self.cameras[sensor] = self.node.create_publisher(kind, f"{sensor}/image_raw{suffix}", qos)

    def connect(self):
        """Waits until the rig reads the cameras and offers all that is listened to."""
        if "fusion/detections" not in self.received:
            self.listen("fusion/detections", DetectionArray)
        self.wait_for(lambda: all(camera.get_subscription_count() for camera in self.cameras.values()))
        self.wait_for(lambda: all(map(self.node.count_publishers, self._subscribed)))
        self.wait_for(lambda: self.status("detector: stage").get("message", "").startswith("running"))
        self.pause(0.5)

    def send(self, offset_ns=0, **images):
        """One frame from each named camera; `offset_ns` moves the thermal stamp."""
        self.stamp_ns += PERIOD_NS
        for sensor, image in images.items():
            header = header_of(Frame(image, self.stamp_ns + offset_ns * (sensor == "thermal"), sensor))
            camera = self.cameras[sensor]
            if not isinstance(image, np.ndarray):
                image.header = header
                camera.publish(image)
            elif camera.msg_type is CompressedImage:
                camera.publish(CompressedImage(header=header, format="png", data=byte_array(compress(image, ".png"))))
            else:
                camera.publish(image_message(image, header))
        return self.stamp_ns

    def answer(self, topic, stamp):
        return self.wait_for(lambda: next((m for m in self.received[topic] if stamp_ns(m) == stamp), None))

    def detect(self, **images):
        return self.answer("fusion/detections", self.send(**images))

    def stream_until(self, condition, **frame):
        def step():
            self.send(**frame)
            self.pause(PERIOD_NS / 1e9)
            return condition()

        return self.wait_for(step)

    def status(self, name):
        return self.statuses.get(f"{self.namespace[1:]}/{name}", {})

    def call(self, kind, service, request):
        client = self.node.create_client(kind, service)
        self.wait_for(client.service_is_ready)
        self.pause(0.2)  # the reply's path is matched a moment later
        future = client.call_async(request)
        self.wait_for(future.done)
        return future.result()

    def set(self, node, name, value):
        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]

    def transition(self, node, label):
        request = ChangeState.Request()
        request.transition.label = label
        return self.call(ChangeState, f"{node}/change_state", request).success

    def _on_diagnostics(self, array):
        for status in array.status:
            self.statuses[status.name] = {"message": status.message} | {pair.key: pair.value for pair in status.values}
