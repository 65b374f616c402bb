"""AdamW with warm-up, cosine decay, clipping and early stopping."""

import copy
import math
from collections.abc import Iterator

import numpy as np
import torch
from pydantic import BaseModel

from saga.config import Config, Training
from saga.errors import SagaError
from saga.forecasters.neural.examples import Examples
from saga.forecasters.neural.network import Batch, Network
from saga.panel.data import Panel
from saga.progress import log, track

_EXAMPLES_AT_ONCE = 512  # larger batches accumulate their gradient
_VALIDATION_EXAMPLES = 4_096
_EXAMPLES_A_PERSON = 30
_STEP_RANGE = (400, 3_000)
_AVERAGED_SHARE = 0.04  # weights are averaged over about this share of the schedule
_SETTLED = 0.05


class History(BaseModel):
    """Losses at each check of the validation set."""

    steps: list[int] = []
    training: list[float] = []
    validation: list[float] = []
    stopped_early: bool = False

    @property
    def converged(self) -> bool:
        """Stopped early, or made under 5% of all its progress in the last quarter of the checks."""
        best = np.minimum.accumulate(self.validation)
        late = best[(3 * len(best)) // 4 - 1] - best[-1]
        return self.stopped_early or bool(
            len(best) >= 4 and late <= _SETTLED * (best[0] - best[-1])
        )


def train(network: Network, panel: Panel, validation: Panel, config: Config) -> History:
    """Leave `network` with the weights that did best on `validation`."""
    settings = config.training
    steps = settings.steps or int(
        np.clip(len(panel) * _EXAMPLES_A_PERSON / settings.batch_size, *_STEP_RANGE)
    )
    rng = np.random.default_rng(config.seed)
    batches = _batches(network, Examples(panel, config, "train"), settings.batch_size, rng)
    held_out = Examples(validation, config, "validation").draw(
        min(_VALIDATION_EXAMPLES, 8 * len(validation)), rng
    )
    checks = _split(network.encode(held_out), _EXAMPLES_AT_ONCE)

    matrices, others = ([p for p in network.parameters() if (p.ndim > 1) == k] for k in (1, 0))
    groups: list[dict] = [{"params": matrices}, {"params": others, "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(
        groups,
        lr=settings.learning_rate,
        weight_decay=settings.weight_decay,
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda s: _rate(s, steps, settings))
    average = copy.deepcopy(network).eval().requires_grad_(False)
    averaged, current = ([p.data for p in n.parameters()] for n in (average, network))
    history, losses, best = History(), [], copy.deepcopy(average.state_dict())

    network.train()
    for step in track(range(1, steps + 1), steps, "training"):
        parts = _split(next(batches), _EXAMPLES_AT_ONCE)
        for part in parts:
            loss, watched = network.losses(part)
            (loss / len(parts)).backward()
            losses.append(watched.detach())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        torch._foreach_lerp_(averaged, current, 1 / (1 + min(step / 5, _AVERAGED_SHARE * steps)))

        if step % settings.validate_every and step < steps:
            continue
        history.steps.append(step)
        history.training.append(float(torch.stack(losses).mean()))
        history.validation.append(_validation_loss(average, checks, step))
        losses.clear()
        since_best = len(history.steps) - 1 - np.argmin(history.validation)
        if since_best == 0:
            best = copy.deepcopy(average.state_dict())
        elif since_best >= settings.patience:
            history.stopped_early = True
            break

    network.load_state_dict(best)
    log.info("trained %d steps; validation loss %.4f", history.steps[-1], min(history.validation))
    return history


def _rate(step: int, steps: int, settings: Training) -> float:
    warmup = min(settings.warmup_steps, steps // 10)
    return min(1, (step + 1) / (warmup + 1)) * (1 + math.cos(math.pi * step / steps)) / 2


def _split(batch: Batch, size: int) -> list[Batch]:
    pieces = zip(*(values.split(size) for values in batch.values()), strict=True)
    return [dict(zip(batch, piece, strict=True)) for piece in pieces]


def _batches(
    network: Network, examples: Examples, size: int, rng: np.random.Generator
) -> Iterator[Batch]:
    for chunk in examples.chunks(size, rng):
        yield from _split(network.encode(chunk), size)


@torch.no_grad()
def _validation_loss(network: Network, checks: list[Batch], step: int) -> float:
    loss = float(np.mean([float(network.losses(batch)[1]) for batch in checks]))
    if not math.isfinite(loss):
        raise SagaError(f"training diverged by step {step}; lower training.learning_rate")
    return loss
