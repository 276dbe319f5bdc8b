"""The base of the nodes that run the stage of their own name."""

from collections.abc import Collection

import cv2

from fusion_core.rig_settings import RigSettings
from fusion_nodes.frame_node import FrameNode
from fusion_nodes.parameters import section_keys


class InferenceNode(FrameNode):
    def _parameter_keys(self, settings: RigSettings) -> dict[str, str]:
        stage = self.node_name
        if (stage, settings.family) == ("fusion", "underwater"):  # it runs no model
            return {}
        unused = {"model"} if settings.family == "underwater" else {"model", "sonar_model"}
        own = section_keys(stage, [name for name in type(getattr(settings, stage)).model_fields if name not in unused])
        shared = {name: name for name in ("model", "device", "int8", "threads")}
        return super()._parameter_keys(settings) | shared | {f"{stage}_model": f"{stage}.model"} | own

    def _apply(self, settings: RigSettings, changed: Collection[str] | None) -> None:
        keep_model = not any(key.endswith(("model", "device", "int8", "threads")) for key in changed or ["model"])
        models = self.stages.load(self.node_name, settings, keep_model).models
        cv2.setNumThreads(settings.threads)
        for model in () if keep_model else models:
            self.get_logger().info(f"Running {model.path.name} on {model.device}")

    def _facts(self) -> dict[str, object]:
        models = self.stages[self.node_name].models
        return {
            "model": ", ".join(m.path.name for m in models) or "none",
            "device": models[0].device if models else "cpu",
        }
