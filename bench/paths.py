"""Where the benchmark finds its files, and where it works."""

import os
from pathlib import Path

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
WORK = ROOT / "build" / "bench"
WEIR = str(Path(os.environ.get("WEIR_BINARY", ROOT / "build" / "weir")).resolve())
