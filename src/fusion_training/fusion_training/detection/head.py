"""Ultralytics' detection head, set up to train and export outside an Ultralytics model."""

from collections.abc import Sequence

import torch
from ultralytics.nn.modules import Detect

STRIDES = (8, 16, 32)


def ready(head: Detect) -> Detect:
    head.stride = torch.tensor(STRIDES, dtype=torch.float32)
    head.export = head.dynamic = True
    head.bias_init()
    return head


class _PlainDetect(Detect):
    legacy = True  # plain convolutions in the class branch, as in YOLOv5u


def plain_head(classes: int, widths: Sequence[int]) -> Detect:
    return ready(_PlainDetect(classes, ch=tuple(widths)))


def scaled_widths(widths: Sequence[int], scale: float) -> list[int]:
    """A YOLO's channel counts at `scale`, in multiples of eight."""
    return [max(8, round(width * scale / 8) * 8) for width in widths]
