"""The simulated panel that a config asks for."""

from functools import partial
from pathlib import Path

import pyarrow as pa

from saga.config import Config
from saga.outputs import write_parquet
from saga.synthetic import gkos_world
from saga.synthetic.register import Register

_COHORTS = {
    "train": range(1960, 1980),
    "calibration": range(1980, 1983),
    "test": range(1983, 1986),
    "holdout": range(1986, 1991),
}


def world_seed(config: Config) -> int:
    return config.seed + config.synthetic.replicate


def register_of(config: Config) -> Register:
    cohorts = {
        year: (getattr(config.synthetic, name) + k) // len(years)
        for name, years in _COHORTS.items()
        for k, year in enumerate(years)
    }
    return Register(cohorts, world_seed(config), config.synthetic.growth)


def write_world(config: Config, folder: Path) -> None:
    """Write panel.parquet and, for the register, the years after it as sealed.parquet."""
    if config.synthetic.world == "gkos":
        frame = gkos_world.simulate(config.synthetic.gkos_people, world_seed(config))
        frame.to_parquet(folder / "panel.parquet")
        return
    table = partial(pa.Table.from_pandas, preserve_index=False)
    shards = register_of(config).shards()
    write_parquet(
        ({"panel": table(seen), "sealed": table(later)} for seen, later in shards), folder
    )
