"""Speed, quality and coverage, measured beside the peers. See `python -m benchmarks -h`."""

import os
import platform
import sys
from pathlib import Path

# Most processors lack AVX-512, so the figures are without it. numba and numpy read these as they
# are imported. The other checkouts and commands that a benchmark starts inherit them.
_IS_COMMAND = sys.argv[0] == "-m"  # and not a test that imports a simulation
if _IS_COMMAND and "--native" not in sys.argv and platform.machine().lower() in ("x86_64", "amd64"):
    os.environ.update(NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="")
    os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).parent / "__pycache__" / "avx2"))
    os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
