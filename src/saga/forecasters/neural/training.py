"""Training with warm-up, decay, clipping and early stopping, in one process or several."""

import copy
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from saga import torchrun
from saga.config import Config, Training
from saga.errors import SagaError
from saga.forecasters.neural.checkpoint import Checkpoint
from saga.forecasters.neural.examples import Examples
from saga.forecasters.neural.network import Batch, Trainable
from saga.forecasters.neural.optimiser import optimisers
from saga.forecasters.neural.schedule import History, Schedule
from saga.panel.data import Panel
from saga.progress import log, track

_CHUNK = 2_048  # examples cut from the panel together
_VALIDATION_EXAMPLES = (1_024, 4_096)
_EXAMPLES_A_PERSON = 30
_STEP_RANGE = (400, 3_000)
_AVERAGED_SHARE = 0.04  # weights are averaged over about this share of the schedule


class _Piece(NamedTuple):
    """The part of a step's batch that goes through the network at once."""

    examples: Batch
    share: float  # of the batch
    seed: int  # the same in whichever process takes the piece


class _Objective(nn.Module):
    """DistributedDataParallel sees only what goes through `forward`."""

    def __init__(self, network: Trainable) -> None:
        super().__init__()
        self.network = network

    def forward(self, piece: _Piece) -> tuple[Tensor, Tensor]:
        self.network.hardware.seed(piece.seed)
        loss, watched = self.network.losses(piece.examples)
        # The gradients of the processes are averaged, and the shares are meant to add up.
        return loss * (piece.share * torchrun.processes()), watched.detach() * piece.share


class _Trainer:
    """The network with its optimiser, a running average of its weights, and the best average."""

    def __init__(self, network: Trainable, settings: Training, steps: int) -> None:
        self.network, self.steps = network.train(), steps
        self.optimisers: Any = optimisers(network, settings)
        # Moving a copied LSTM, even to where it is, packs its weights as a GPU wants them.
        self.average = copy.deepcopy(network).to(network.hardware.device)
        self.average.eval().requires_grad_(False)
        self.best = copy.deepcopy(self.average)
        self.history, self.schedule = History(), Schedule(settings, steps)
        self.objective: nn.Module = _Objective(network)
        self.accumulating: Any = nullcontext
        if torchrun.processes() > 1:
            # Some weights get no gradient, such as those for covariates that the panel lacks.
            shared = DistributedDataParallel(self.objective, find_unused_parameters=True)
            self.objective, self.accumulating = shared, shared.no_sync

    @property
    def parts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("network", "optimisers", "average", "best")}

    def learn(self, pieces: list[_Piece], step: int) -> float:
        """Take a step, and return this process's part of the watched loss."""
        watched = []
        for piece in pieces:
            with nullcontext() if piece is pieces[-1] else self.accumulating():
                loss, part = self.objective(piece)
                loss.backward()
            watched.append(part)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        for optimiser in self.optimisers:
            optimiser.step(self.schedule.rate(step, self.history))
        self.network.zero_grad()
        averaged, current = ([p.data for p in n.parameters()] for n in (self.average, self.network))
        memory = min(step / 5, _AVERAGED_SHARE * self.steps)
        torch._foreach_lerp_(averaged, current, 1 / (1 + memory))
        return float(sum(watched))

    @torch.no_grad()
    def validate(self, checks: list[Batch], step: int, training_loss: float) -> None:
        own = sum(self.average.losses(batch)[1].item() for batch in _dealt(checks))
        loss = self._total(own) / len(checks)
        if not math.isfinite(loss):
            raise SagaError(f"training diverged by step {step}; lower training.learning_rate")
        history = self.history
        history.steps.append(step)
        history.training.append(self._total(training_loss))
        history.validation.append(loss)
        self.schedule.review(history)
        if loss == min(history.validation):
            self.best.load_state_dict(self.average.state_dict())

    def _total(self, part: float) -> float:
        """The sum over processes. All get the same one, so all stop at the same step."""
        total = torch.tensor(part, dtype=torch.float64, device=self.network.hardware.device)
        if torchrun.processes() > 1:
            distributed.all_reduce(total)
        return total.item()


def train(network: Trainable, panel: Panel, validation: Panel, config: Config) -> History:
    """Leave `network` with the weights that did best on `validation`.

    Under torchrun the processes train together, and all but the first then exit.
    """
    together = _joined(network) if torchrun.processes() > 1 else nullcontext()
    with together, network.hardware.repeatable():
        return _train(network, panel, validation, config)


@contextmanager
def _joined(network: Trainable) -> Iterator[None]:
    device = network.hardware.device
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    log.info("training in %d processes on %s", torchrun.processes(), device.type)
    try:
        yield
    finally:
        distributed.destroy_process_group()
    if torchrun.rank() > 0:
        sys.exit(0)
    torchrun.go_on_alone()


def _train(network: Trainable, panel: Panel, validation: Panel, config: Config) -> History:
    settings = config.training
    steps = settings.steps or int(
        np.clip(len(panel) * _EXAMPLES_A_PERSON / settings.batch_size, *_STEP_RANGE)
    )
    trainer, checkpoint = _Trainer(network, settings, steps), Checkpoint(config, panel, validation)
    examples = network.examples(panel, config, "train")
    # A check then costs about a tenth as much as the training since the last one.
    affordable = np.clip(settings.batch_size * settings.validate_every // 3, *_VALIDATION_EXAMPLES)
    held_out = network.examples(validation, config, "validation").draw(
        min(int(affordable), 8 * len(validation)), np.random.default_rng(config.seed)
    )
    checks = _split(network.encode(held_out), settings.micro_batch)

    done, losses = 0, []
    if saved := checkpoint.load():
        for name, part in trainer.parts.items():
            part.load_state_dict(saved[name])
        trainer.history = History(**saved["history"])
        done = trainer.history.steps[-1]
        log.info("resuming from step %d", done)

    numbered = enumerate(_batches(network, examples, done), done + 1)
    for step, pieces in track(numbered, steps - done, "training"):
        losses.append(trainer.learn(pieces, step))
        if trainer.schedule.checks(step, trainer.history):
            trainer.validate(checks, step, float(np.mean(losses)))
            losses.clear()
            if trainer.schedule.ended(trainer.history):
                break
            state = {name: part.state_dict() for name, part in trainer.parts.items()}
            checkpoint.save_if_due(state | {"history": trainer.history.model_dump()})

    network.load_state_dict(trainer.best.state_dict())
    history = trainer.history
    log.info("trained %d steps; validation loss %.4f", history.steps[-1], min(history.validation))
    return history


def _split(batch: Batch, size: int | list[int]) -> list[Batch]:
    pieces = zip(*(values.split(size) for values in batch.values()), strict=True)
    return [dict(zip(batch, piece, strict=True)) for piece in pieces]


def _dealt[Item](items: list[Item]) -> list[Item]:
    return items[torchrun.rank() :: torchrun.processes()]


def _cut(settings: Training) -> list[np.ndarray]:
    """The rows of a batch in each piece. Every process must get at least one piece."""
    size, pieces, processes = settings.batch_size, settings.pieces, torchrun.processes()
    if size < processes:
        raise SagaError(f"training.batch_size is {size}, too few for {processes} processes")
    if pieces < processes:
        log.info("cutting each batch into %d pieces, not %d: one a process", processes, pieces)
    return np.array_split(np.arange(size), max(pieces, processes))


def _batches(network: Trainable, examples: Examples, skip: int) -> Iterator[list[_Piece]]:
    """This process's pieces of endless batches, less the first `skip`. Each chunk and each piece
    has its own seed, so skipping is free."""
    settings, seed = examples.config.training, examples.config.seed
    size, cut = settings.batch_size, _cut(settings)
    own, together = _dealt(cut), max(_CHUNK // size, 1)
    rows = (size * np.arange(together)[:, None] + np.concatenate(own)).ravel()
    sizes = [len(piece) for piece in own]
    for chunk in count(skip // together):
        rng = np.random.default_rng([seed, chunk + 1])
        encoded = network.encode(examples.draw(together * size, rng).take(rows))
        seeds = rng.integers(2**32, size=(together, len(cut))).tolist()
        batches = list(zip(_split(encoded, sum(sizes)), seeds, strict=True))
        for batch, piece_seeds in batches[max(skip - chunk * together, 0) :]:
            parts = zip(_split(batch, sizes), sizes, _dealt(piece_seeds), strict=True)
            yield [_Piece(part, n / size, piece_seed) for part, n, piece_seed in parts]
