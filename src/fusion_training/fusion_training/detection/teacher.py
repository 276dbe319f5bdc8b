"""Boxes from a large pretrained detector, for pictures that have none."""

import cv2
import numpy as np
import torch
from torchvision.ops import batched_nms

from fusion_core.errors import FusionError
from fusion_core.images.resizing import scaled_size
from fusion_core.images.types import Array, Image

MODEL = "facebook/detr-resnet-50"
CLASSES = ("person", "bicycle", "car")
_FROM_COCO = {"person": 0, "bicycle": 1, "car": 2, "truck": 2, "bus": 2}
_LONG_SIDE = 900
_SAME_OBJECT_IOU = 0.6
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Teacher:
    def __init__(self, min_score: float) -> None:
        try:
            from transformers import DetrForObjectDetection
        except ImportError:
            raise FusionError("labelling needs Transformers: pip install 'fusion_training[label]'") from None
        self._device, self._min_score = "cuda" if torch.cuda.is_available() else "cpu", min_score
        self._network = DetrForObjectDetection.from_pretrained(MODEL).to(self._device).eval()  # type: ignore[arg-type]
        names = self._network.config.id2label or {}
        self._membership = torch.zeros(len(names) + 1, len(CLASSES))
        for index, name in names.items():
            if name in _FROM_COCO:
                self._membership[int(index), _FROM_COCO[name]] = 1

    @torch.no_grad()
    def __call__(self, picture: Image) -> Array:
        """Rows of class, left, top, right and bottom, as shares of the BGR picture."""
        planes = (cv2.resize(picture, scaled_size(picture, _LONG_SIDE))[..., ::-1] / 255 - _MEAN) / _SPREAD
        found = self._network(torch.from_numpy(planes).float()[None].permute(0, 3, 1, 2).to(self._device))
        scores, classes = (found.logits[0].softmax(1).cpu() @ self._membership).max(1)
        centres, sizes = found.pred_boxes[0].cpu().split(2, 1)
        corners = torch.cat([centres - sizes / 2, centres + sizes / 2], 1).clamp(0, 1)
        kept = batched_nms(corners, scores, classes, _SAME_OBJECT_IOU)
        kept = kept[scores[kept] >= self._min_score]
        return np.column_stack([classes[kept], corners[kept]])
