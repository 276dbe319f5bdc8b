"""A picture on a topic and on its /compressed form, each made only for a subscriber."""

from typing import Any

from sensor_msgs.msg import CompressedImage, Image

from fusion_core.images.codecs import compress
from fusion_core.images.types import Array
from fusion_nodes import qos
from fusion_nodes.conversions import byte_array, image_message


class PicturePublisher:
    def __init__(self, node: Any, topic: str) -> None:
        self._raw = node.create_publisher(Image, topic, qos.PICTURES)
        self._compressed = node.create_publisher(CompressedImage, f"{self._raw.topic_name}/compressed", qos.PICTURES)

    @property
    def wanted(self) -> bool:
        return bool(self._raw.get_subscription_count() or self._compressed.get_subscription_count())

    def publish(self, picture: Array, header: Any) -> None:
        if self._raw.get_subscription_count():
            self._raw.publish(image_message(picture, header))
        if self._compressed.get_subscription_count():
            data = byte_array(compress(picture, ".jpg"))
            self._compressed.publish(CompressedImage(header=header, format="bgr8; jpeg compressed bgr8", data=data))
