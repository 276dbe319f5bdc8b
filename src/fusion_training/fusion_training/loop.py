"""The one training loop, on Accelerate: a CPU, a GPU, or several processes under torchrun."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from accelerate.utils import broadcast_object_list, send_to_device, set_seed
from torch import Tensor, nn
from torch.utils.data import DataLoader

from fusion_core.errors import FusionError
from fusion_core.settings import validate
from fusion_training.checkpoint import FILE_NAME, Checkpoint
from fusion_training.optimizers import make_optimizer
from fusion_training.recipe import Schedule
from fusion_training.task import Task

_CLIP_NORM = 10.0
_HISTORY_POINTS = 200


def rate_at(schedule: Schedule, step: int) -> float:
    warmup = min(1.0, (step + 1) / max(schedule.warmup_steps, 1))
    cosine = 0.01 + 0.99 * (1 + math.cos(math.pi * step / schedule.steps)) / 2
    return schedule.rate * warmup * (cosine if schedule.decay == "cosine" else 1.0)


def start_accelerator(schedule: Schedule) -> Accelerator:
    on_gpu = torch.cuda.is_available()
    if on_gpu:
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    else:
        precision = "bf16" if torch.cpu._is_avx512_bf16_supported() else "no"
    AcceleratorState._reset_state(True)  # it is global, and an earlier run in this process may have set it
    return Accelerator(cpu=not on_gpu, mixed_precision=precision if schedule.mixed_precision else "no")


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """The keys of two recipes that would make two different runs."""
    changed = []
    for key in sorted((old.keys() | new.keys()) - {"workers", "checkpoint_steps"}):
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            changed += [f"{key}.{inner}" for inner in _differences(old[key], new[key])]
        elif old.get(key) != new.get(key):
            changed.append(key)
    return changed


class Trainer:
    """Trains a task into `folder`, from the checkpoint there if there is one."""

    def __init__(self, task: Task[Any], network: nn.Module, folder: Path, accelerator: Accelerator) -> None:
        self._task, self._path, self._accelerator = task, folder / FILE_NAME, accelerator
        self._schedule: Schedule = task.recipe.schedule
        self._network = network.to(accelerator.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._average = {name: value.clone() for name, value in network.state_dict().items()}
        self._optimizer = make_optimizer(network, self._schedule)
        self.state = Checkpoint(task.recipe.model_dump(mode="json"), 0, 0.0, self._hardware(), [], {})
        # Only the main process writes checkpoints, and other machines may not see its folder.
        found = [Checkpoint.load(self._path) if accelerator.is_main_process and self._path.exists() else None]
        if saved := broadcast_object_list(found)[0]:
            self._resume(saved)

    def run(self, on_step: Callable[[int, float], None]) -> None:
        accelerator, schedule, state = self._accelerator, self._schedule, self.state
        torch.set_flush_denormal(True)
        cv2.setNumThreads(1)
        network, optimizer = accelerator.prepare(self._network.train(), self._optimizer)
        recent: dict[str, list[float]] = defaultdict(list)
        began_s = time.monotonic() - state.seconds
        for batch in self._batches():
            set_seed((self._task.recipe.seed + state.step) % 2**32, device_specific=True)
            for group in optimizer.param_groups:
                group["lr"] = rate_at(schedule, state.step)
            losses = self._task.losses(network, send_to_device(batch, accelerator.device))
            total = torch.stack(list(losses.values())).sum()
            if not total.isfinite():
                raise FusionError(f"the loss became {total.item()} at step {state.step}; lower schedule.rate")
            accelerator.backward(total)
            if (part := self._task.learning(self._network, state.step)) is not self._network:
                for held in set(self._network.parameters()) - set(part.parameters()):
                    held.grad = None
            accelerator.clip_grad_norm_(network.parameters(), _CLIP_NORM)
            optimizer.step()
            optimizer.zero_grad()
            state.step += 1
            self._update_average()

            for name, loss in losses.items():
                recent[name].append(loss.item())
            finished = state.step == schedule.steps
            if finished or state.step % max(1, schedule.steps // _HISTORY_POINTS) == 0:
                state.history.append({"step": state.step} | {n: sum(v) / len(v) for n, v in recent.items()})
                recent.clear()
            if accelerator.is_main_process:
                state.seconds = time.monotonic() - began_s
                if finished or state.step % schedule.checkpoint_steps == 0:
                    self._keep_if_best()
                    self._save()
                on_step(state.step, total.item())
        accelerator.wait_for_everyone()

    def _batches(self) -> DataLoader[Any]:
        """Each process takes its own slice of each step's sample numbers."""
        schedule, rank, processes = self._schedule, self._accelerator.process_index, self._accelerator.num_processes
        firsts = ((step * processes + rank) * schedule.batch for step in range(self.state.step, schedule.steps))
        spare_cores = (os.cpu_count() or 1) // max(torch.cuda.device_count(), 1) - 1
        on_gpu = self._accelerator.device.type == "cuda"
        return DataLoader(
            self._task.samples(),
            batch_sampler=(list(range(first, first + schedule.batch)) for first in firsts),
            collate_fn=self._task.collate,
            num_workers=min(8, max(spare_cores, 0)) * on_gpu if schedule.workers is None else schedule.workers,
            pin_memory=on_gpu,
        )

    def _update_average(self) -> None:
        decay = min(self._schedule.average, (1 + self.state.step) / (10 + self.state.step))
        for name, value in self._network.state_dict().items():
            if value.is_floating_point():
                self._average[name].lerp_(value, 1 - decay)

    def _hardware(self) -> str:
        device, processes = self._accelerator.device, self._accelerator.num_processes
        name = torch.cuda.get_device_name(device) if device.type == "cuda" else f"CPU ({torch.get_num_threads()} thr.)"
        return f"{processes} x {name}, {self._accelerator.mixed_precision.replace('no', 'fp32')}"

    def _keep_if_best(self) -> None:
        with torch.no_grad(), self._accelerator.autocast():
            score = self._task.validate(self._network.eval(), self._accelerator.device)
        self._network.train()
        if score is not None and score >= self.state.tensors.get("validation", {}).get("score", 0):
            self.state.tensors["best"] = {name: value.clone() for name, value in self._network.state_dict().items()}
            self.state.tensors["validation"] = {"score": torch.tensor(score), "step": torch.tensor(self.state.step)}

    def _save(self) -> None:
        moments = self._optimizer.state_dict()["state"]
        self.state.tensors |= {
            "network": self._network.state_dict(),
            "average": self._average,
            "optimizer": {f"{index}/{key}": value for index, entry in moments.items() for key, value in entry.items()},
        }
        self.state.save(self._path)

    def _resume(self, saved: Checkpoint) -> None:
        # Validated again, so that a key which is newer than the checkpoint counts at its default.
        same_task = saved.recipe.get("task") == self._task.recipe.task
        saved.recipe = (
            validate(self._task.recipe_type, saved.recipe, self._path).model_dump(mode="json")
            if same_task
            else saved.recipe
        )
        if changed := _differences(saved.recipe, self.state.recipe):
            raise FusionError(f"{self._path} belongs to a run with another {', '.join(changed)}; choose a new folder")
        self._network.load_state_dict(saved.tensors["network"])
        for name, value in saved.tensors["average"].items():
            self._average[name].copy_(value)
        moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, value in saved.tensors["optimizer"].items():
            index, _, name = key.partition("/")
            moments[int(index)][name] = value
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})
        saved.hardware = self.state.hardware
        self.state = saved
