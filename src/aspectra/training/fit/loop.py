"""The one training loop, on Accelerate."""

import itertools
import os
import time
from collections.abc import Callable, Sequence

import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs, broadcast_object_list
from torch import nn

from aspectra.errors import InputError
from aspectra.monitor import Monitor
from aspectra.training.data.batches import draw_epoch
from aspectra.training.data.items import Item
from aspectra.training.fit.checkpoint import Checkpoint, Progress
from aspectra.training.recipe import TrainingSettings

CHECKPOINT_SECONDS = 120


def precision_of(settings: TrainingSettings) -> str:
    precision: str = settings.precision
    if precision == "auto":
        # Half precision is slower than float32 on most processors, so there it must be asked for.
        precision = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
        if precision == "no" and torch.cuda.is_available():
            precision = "bf16" if torch.cuda.is_bf16_supported(False) else "fp16"
    return precision


def make_accelerator(settings: TrainingSettings) -> Accelerator:
    # A batch need not reach every head, and every process computes the same buffers.
    parallel = DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
    return Accelerator(mixed_precision=precision_of(settings), kwargs_handlers=[parallel])


def wants_plain_attention(accelerator: Accelerator) -> bool:
    """On a processor in half precision, the fused kind is slower."""
    return bool(accelerator.device.type == "cpu" and accelerator.mixed_precision == "bf16")


class _Silent(Monitor):
    def warn(self, message: str) -> None:
        pass


def for_this_process(monitor: Monitor, accelerator: Accelerator) -> Monitor:
    """Only the first process speaks, since they would all say the same."""
    return monitor if accelerator.is_main_process else _Silent()


def optimise(
    objective: nn.Module,
    items: Sequence[Item],
    settings: TrainingSettings,
    *,
    accelerator: Accelerator,
    checkpoint: Checkpoint,
    validate: Callable[[], float],
    describe: Callable[[float], str],
    monitor: Monitor,
    before_step: Callable[[int, int], None] = lambda step, total: None,
    choose_after: float = 0,
) -> Progress:
    """Train `objective.network`, and leave the weights of the epoch with the best score in it.

    `objective` maps a batch of items to its loss. No epoch in the first `choose_after` share of the
    steps is scored.
    """
    network = objective.get_submodule("network").to(accelerator.device)
    bare_optimizer = _optimizer(network, settings)
    rates = [group["lr"] for group in bare_optimizer.param_groups]
    progress = checkpoint.restore(network, bare_optimizer)
    if progress:
        monitor.note(f"Resuming at step {progress.step:,} from {checkpoint.path}.")
    elif checkpoint.path.exists():
        monitor.note(f"{checkpoint.path} is not from this recipe and data; starting afresh.")
    progress = progress or Progress()
    objective, optimizer = accelerator.prepare(objective, bare_optimizer)
    steps = _plan_steps(items, settings, accelerator)
    saved_at = time.monotonic()

    with monitor.task("Training", total=len(steps), done=progress.step, unit="steps") as advance:
        for step in range(progress.step, len(steps)):
            batch, ends_epoch = steps[step]
            # Seeding each step makes a resumed run equal an unbroken one.
            torch.manual_seed(hash((settings.seed, step, accelerator.process_index)) % 2**63)
            before_step(step, len(steps))
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * rate_factor(step, len(steps), settings.warmup)
            objective.train()
            loss = objective(batch)
            if not torch.isfinite(loss):
                raise InputError(
                    f"The loss is not a number at step {step + 1}. Lower the recipe's rates, "
                    'or set training.precision = "no".'
                )
            accelerator.backward(loss)
            accelerator.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            progress.step = step + 1
            advance(1)

            choosing = settings.choose_epoch and step + 1 > choose_after * len(steps)
            if ends_epoch and (choosing or step + 1 == len(steps)):
                score = broadcast_object_list([validate() if accelerator.is_main_process else 0])[0]
                if score >= max(progress.scores, default=score):
                    progress.best = {k: v.cpu().clone() for k, v in network.state_dict().items()}
                progress.scores.append(score)
                monitor.note(
                    f"Epoch {sum(ends for _, ends in steps[: step + 1])}: {describe(score)}"
                )
            due = ends_epoch or time.monotonic() - saved_at > CHECKPOINT_SECONDS
            if due and accelerator.is_main_process:
                checkpoint.save(network, bare_optimizer, progress)
                saved_at = time.monotonic()
    network.load_state_dict(progress.best)
    return progress


def rate_factor(step: int, total: int, warmup: float) -> float:
    """A linear rise over the first `warmup` share of the steps, then a linear fall."""
    rise = max(1, round(total * warmup))
    return min((step + 1) / rise, (total - step) / max(1, total - rise + 1))


def _plan_steps(
    items: Sequence[Item], settings: TrainingSettings, accelerator: Accelerator
) -> list[tuple[list[Item], bool]]:
    """This process's batch for every step, and whether that step ends an epoch."""
    steps: list[tuple[list[Item], bool]] = []
    for epoch in itertools.count():
        if epoch >= settings.epochs and len(steps) >= settings.min_steps:
            break
        batches = draw_epoch(items, settings.batch_size, f"{settings.seed}/{epoch}")
        # Every process must take as many steps as the others, so the last round wraps around.
        rounds = range(0, len(batches), accelerator.num_processes)
        steps += [
            (batches[(start + accelerator.process_index) % len(batches)], start == rounds[-1])
            for start in rounds
        ]
    return steps


def _optimizer(network: nn.Module, settings: TrainingSettings) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            rate = settings.rate if ".encoder." in name else settings.head_rate
            decay = settings.weight_decay if parameter.dim() > 1 else 0.0
            groups.setdefault((rate, decay), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": p, "lr": rate, "weight_decay": decay} for (rate, decay), p in groups.items()],
        eps=1e-6,
        fused=next(network.parameters()).device.type in ("cpu", "cuda"),
    )
