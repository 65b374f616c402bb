"""The imputer, which draws the years that a record lacks, given those on both sides."""

from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save

from saga import torchrun
from saga.config import Config
from saga.forecasters.neural import training
from saga.lives.past.network import PastNetwork, Statistics
from saga.lives.past.walks import Walks, walk
from saga.panel.data import Panel
from saga.panel.economy import Economy
from saga.progress import log

_WIDTH = 32
_EXAMPLES_A_PERSON, _STEPS = 16, (300, 1_500)
_MAX_PEOPLE = 100_000


class Imputer:
    """It serves every forecaster. Earnings go in and come out with the wage level divided out."""

    def __init__(self, statistics: Statistics, config: Config) -> None:
        self.config = _own(config)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(config.seed)
            network = PastNetwork(statistics, self.config)
        self.network = network.to(network.hardware.device).eval()

    @classmethod
    def fit(cls, train: Panel, validation: Panel, economy: Economy, config: Config) -> Self:
        log.info("fitting the imputer of unseen years")
        torchrun.go_on_alone()
        train, validation = (
            economy.deflate(x.thinned(_MAX_PEOPLE), None) for x in (train, validation)
        )
        imputer = cls(Statistics.learn(train, config), config)
        wanted = len(train) * _EXAMPLES_A_PERSON // imputer.config.training.batch_size
        steps = min(int(np.clip(wanted, *_STEPS)), config.training.steps or _STEPS[1])
        settings = imputer.config.override({"training": {"steps": steps}})
        training.train(imputer.network, train, validation, settings)
        imputer.network.eval()
        return imputer

    def on(self, config: Config) -> Self:
        """This imputer on the device of `config.compute`."""
        moved = type(self)(self.network.statistics, config)
        moved.network.load_state_dict(self.network.state_dict())
        return moved

    def save(self, directory: Path) -> None:
        (directory / "imputer.json").write_text(self.network.statistics.model_dump_json(), "utf-8")
        (directory / "imputer.safetensors").write_bytes(save(self.network.state_dict()))

    @classmethod
    def load(cls, directory: Path, config: Config) -> Self:
        stored = (directory / "imputer.json").read_bytes()
        imputer = cls(Statistics.model_validate_json(stored), config)
        imputer.network.load_state_dict(load_file(directory / "imputer.safetensors"))
        return imputer

    @torch.inference_mode()
    def draw(self, records: Panel, lowest: np.ndarray, luck: np.ndarray) -> np.ndarray:
        """(N, ages, M) by age from 0, from the uniforms `luck` (2, N, ages, M).

        Unknown years from the age `lowest` (N,) to each record's end hold earnings; others, NaN.
        """
        network, paths = self.network, luck.shape[3]
        uniforms = network.tensor(luck)
        scores = torch.full_like(uniforms[0], torch.nan)
        runs = self._runs(records, lowest)
        order = (runs.age - runs.lowest).argsort()
        everyone = torch.arange(paths, device=scores.device)
        with network.hardware.repeatable():
            for rows in order.split(max(network.hardware.paths_at_once // paths, 1)):
                walks = runs.take(rows.repeat_interleave(paths))
                walk(network, replace(walks, path=everyone.repeat(len(rows))), uniforms, scores)
        found = scores.cpu().numpy()
        person, age = (~np.isnan(found[..., 0])).nonzero()
        found[person, age] = network.statistics.money(found[person, age], age)
        return found

    def _runs(self, records: Panel, lowest: np.ndarray) -> Walks:
        """One walk for each run of unknown years."""
        network, batch = self.network, self.network.encode(records)
        states, traits = network.states(batch)
        known = ~batch["score"].isnan()
        beyond = network.tensor(records.end - records.birth_year + 1)[:, None]
        start = torch.cat([beyond, batch["age"][:, :-1].where(known[:, :-1], -1)], dim=1)
        earlier_age = batch["age"].where(known, -1)
        floor = (earlier_age + 1).maximum(network.tensor(lowest)[:, None])
        cell = person, _ = (start > floor).nonzero(as_tuple=True)
        return Walks(
            person=person,
            path=person,
            age=start[cell],
            lowest=floor[cell],
            state=states[cell],
            traits=traits[person],
            later=batch["later"][cell],
            counts=batch["counts"][cell],
            earlier=batch["earlier"][cell],
            earlier_age=earlier_age[cell],
        )


def _own(config: Config) -> Config:
    """Its size and schedule do not follow the forecaster's."""
    shared = config.model_dump(include={"seed", "panel", "compute"})
    return Config(**shared, model={"width": _WIDTH})
