"""The simulated panel that a config asks for."""

from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from saga.config import Config
from saga.synthetic import gkos_world
from saga.synthetic.register import Register

_COHORTS = {
    "train": range(1960, 1980),
    "calibration": range(1980, 1983),
    "test": range(1983, 1986),
    "holdout": range(1986, 1991),
}


def register_of(config: Config) -> Register:
    cohorts = {
        year: (getattr(config.synthetic, name) + k) // len(years)
        for name, years in _COHORTS.items()
        for k, year in enumerate(years)
    }
    return Register(cohorts, config.seed, config.synthetic.growth)


def write_world(config: Config, folder: Path) -> None:
    """Write panel.parquet and, for the register, the years after it as sealed.parquet."""
    if config.synthetic.world == "gkos":
        frame = gkos_world.simulate(config.synthetic.gkos_people, config.seed)
        frame.to_parquet(folder / "panel.parquet")
        return
    with ExitStack() as files:
        writers: dict[str, pq.ParquetWriter] = {}
        for frames in register_of(config).shards():
            for name, frame in zip(("panel", "sealed"), frames, strict=True):
                table = pa.Table.from_pandas(frame, preserve_index=False)
                if name not in writers:
                    writer = pq.ParquetWriter(folder / f"{name}.parquet", table.schema)
                    writers[name] = files.enter_context(writer)
                writers[name].write_table(table)
