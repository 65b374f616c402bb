"""AdamW with warm-up, cosine decay, clipping and early stopping."""

import copy
import math
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel

from saga.config import Config, Training
from saga.errors import SagaError
from saga.forecasters.neural.checkpoint import Checkpoint
from saga.forecasters.neural.examples import Examples
from saga.forecasters.neural.network import Batch, Network
from saga.panel.data import Panel
from saga.progress import log, track

_CHUNK = 2_048  # examples cut from the panel together
_EXAMPLES_AT_ONCE = 512  # larger batches accumulate their gradient
_VALIDATION_EXAMPLES = 4_096
_EXAMPLES_A_PERSON = 30
_STEP_RANGE = (400, 3_000)
_AVERAGED_SHARE = 0.04  # weights are averaged over about this share of the schedule
_SETTLED = 0.01


class History(BaseModel):
    """Losses at each check of the validation set."""

    steps: list[int] = []
    training: list[float] = []
    validation: list[float] = []
    stopped_early: bool = False

    @property
    def converged(self) -> bool:
        """Stopped early, or gained under 1% of the loss over the last quarter of the checks."""
        best = np.minimum.accumulate(self.validation)
        late = (best[(3 * len(best)) // 4 - 1] - best[-1]) / max(abs(best[-1]), 1)
        return self.stopped_early or bool(len(best) >= 4 and late <= _SETTLED)


class _Trainer:
    """The network with its optimiser, a running average of its weights, and the best average."""

    def __init__(self, network: Network, settings: Training, steps: int) -> None:
        self.network, self.settings, self.steps = network.train(), settings, steps
        matrices, others = ([p for p in network.parameters() if (p.ndim > 1) == k] for k in (1, 0))
        groups: list[dict] = [{"params": matrices}, {"params": others, "weight_decay": 0.0}]
        self.optimiser = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
        self.average = copy.deepcopy(network).eval().requires_grad_(False)
        self.best = copy.deepcopy(self.average)
        self.history = History()

    @property
    def parts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("network", "optimiser", "average", "best")}

    def learn(self, batch: Batch, step: int) -> float:
        pieces, watched = _split(batch, _EXAMPLES_AT_ONCE), 0.0
        for piece in pieces:
            losses = self.network.losses(piece)
            (losses[0] / len(pieces)).backward()
            watched += losses[1].item() / len(pieces)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        for group in self.optimiser.param_groups:
            group["lr"] = _rate(step - 1, self.steps, self.settings)
        self.optimiser.step()
        self.optimiser.zero_grad()
        averaged, current = ([p.data for p in n.parameters()] for n in (self.average, self.network))
        memory = min(step / 5, _AVERAGED_SHARE * self.steps)
        torch._foreach_lerp_(averaged, current, 1 / (1 + memory))
        return watched

    @torch.no_grad()
    def validate(self, checks: list[Batch], step: int, training_loss: float) -> None:
        loss = float(np.mean([self.average.losses(batch)[1].item() for batch in checks]))
        if not math.isfinite(loss):
            raise SagaError(f"training diverged by step {step}; lower training.learning_rate")
        history = self.history
        history.steps.append(step)
        history.training.append(training_loss)
        history.validation.append(loss)
        since_best = len(history.steps) - 1 - int(np.argmin(history.validation))
        history.stopped_early = since_best >= self.settings.patience
        if since_best == 0:
            self.best.load_state_dict(self.average.state_dict())


def train(network: Network, panel: Panel, validation: Panel, config: Config) -> History:
    """Leave `network` with the weights that did best on `validation`."""
    settings = config.training
    steps = settings.steps or int(
        np.clip(len(panel) * _EXAMPLES_A_PERSON / settings.batch_size, *_STEP_RANGE)
    )
    trainer, checkpoint = _Trainer(network, settings, steps), Checkpoint(config, panel, validation)
    examples = Examples(panel, config, "train")
    held_out = Examples(validation, config, "validation").draw(
        min(_VALIDATION_EXAMPLES, 8 * len(validation)), np.random.default_rng(config.seed)
    )
    checks = _split(network.encode(held_out), _EXAMPLES_AT_ONCE)

    done, losses = 0, []
    if saved := checkpoint.load():
        for name, part in trainer.parts.items():
            part.load_state_dict(saved[name])
        trainer.history = History(**saved["history"])
        done = trainer.history.steps[-1]
        log.info("resuming from step %d", done)

    numbered = zip(range(done + 1, steps + 1), _batches(network, examples, done), strict=False)
    for step, batch in track(numbered, steps - done, "training"):
        losses.append(trainer.learn(batch, step))
        if step % settings.validate_every == 0 or step == steps:
            trainer.validate(checks, step, float(np.mean(losses)))
            losses.clear()
            if trainer.history.stopped_early:
                break
            state = {name: part.state_dict() for name, part in trainer.parts.items()}
            checkpoint.save_if_due(state | {"history": trainer.history.model_dump()})

    network.load_state_dict(trainer.best.state_dict())
    history = trainer.history
    log.info("trained %d steps; validation loss %.4f", history.steps[-1], min(history.validation))
    return history


def _rate(step: int, steps: int, settings: Training) -> float:
    warmup = min(settings.warmup_steps, steps // 10)
    decay = (1 + math.cos(math.pi * step / steps)) / 2
    return settings.learning_rate * min(1, (step + 1) / (warmup + 1)) * decay


def _split(batch: Batch, size: int) -> list[Batch]:
    pieces = zip(*(values.split(size) for values in batch.values()), strict=True)
    return [dict(zip(batch, piece, strict=True)) for piece in pieces]


def _batches(network: Network, examples: Examples, skip: int) -> Iterator[Batch]:
    """Endless batches, less the first `skip`. Each chunk has its own seed, so skipping is free."""
    size, seed = examples.config.training.batch_size, examples.config.seed
    together = max(_CHUNK // size, 1)
    for chunk in count(skip // together):
        drawn = examples.draw(together * size, np.random.default_rng([seed, chunk + 1]))
        yield from _split(network.encode(drawn), size)[max(skip - chunk * together, 0) :]
