"""Every speed figure of docs/performance.md, each beside its peer, in one run.

    python benchmarks/speed.py [PART ...]

Needs the `benchmarks` extra, a POSIX system and an idle machine.
"""

import argparse
import logging
import tempfile
from importlib import import_module
from pathlib import Path

PARTS = ("sampling", "precision", "variance", "training", "devices", "stages", "policy", "scale")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    logging.getLogger("saga").setLevel(logging.ERROR)  # short fits warn that they are short
    for part in parser.parse_args().parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            import_module(part).main(Path(folder))
