"""Decorators that compile the engine's functions with numba, and cache the machine code.

With NUMBA_DISABLE_JIT=1 they run as plain Python, with the same results. There, arithmetic on a
32-bit integer stays in 32 bits, so kernels convert it with `np.int64` before a shift.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike, DTypeLike, NDArray

from treeport.trees.numba_internals import LEAN_OPTIONS, PartCompiler, cache_in

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]

_OPTIONS = {"nogil": True, "error_model": "numpy", **LEAN_OPTIONS}
_PART_OPTIONS = {**_OPTIONS, "pipeline_class": PartCompiler}


def _cache_folder() -> Path:
    # numba checks only a kernel's own file for edits, not the files that it inlines from.
    here = Path(__file__).parent
    source = b"".join(path.read_bytes() for path in sorted(here.rglob("*.py")))
    parent = Path(numba.config.CACHE_DIR or here / "__pycache__")
    return parent / f"kernels-{hashlib.sha256(source).hexdigest()[:16]}"


CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk."""
    if numba.config.DISABLE_JIT:
        # Machine code is silent when an integer wraps round or a number is divided by zero.
        return np.errstate(all="ignore")(function)
    compiled = numba.njit(**_OPTIONS)(function)
    cache_in(CACHE_FOLDER, compiled)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a function into each kernel that calls it."""
    # Unlike njit, this does not compile again for each constant that a caller passes.
    return cast(Function, register_jitable(forceinline=True, **_PART_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call, and that is too large to be worth inlining."""
    return cast(Function, register_jitable(**_PART_OPTIONS)(function))


def compiled_as(machine_code: Any) -> Callable[[Function], Function]:
    """Kernels use `machine_code` in place of the function, unless they run as plain Python."""
    return lambda function: function if numba.config.DISABLE_JIT else machine_code


def frozen(values: ArrayLike, dtype: DTypeLike) -> Array:
    """A contiguous read-only view, so that all callers share one compiled signature."""
    view = np.ascontiguousarray(values, dtype).view()
    view.setflags(write=False)
    return view
