"""How kernels are compiled and where the machine code is kept."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike, DTypeLike, NDArray

from treeport.trees.cache import CheckedCache

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]

# Callers hand kernels all the memory they need. Without numba's runtime no array is
# reference-counted, which is what makes small functions over tuples of arrays free.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _cache_folder() -> Path:
    # numba checks only a kernel's own file for edits, not the files that it inlines from.
    here = Path(__file__).parent
    source = b"".join(path.read_bytes() for path in sorted(here.glob("*.py")))
    parent = Path(numba.config.CACHE_DIR or here / "__pycache__")
    return parent / f"kernels-{hashlib.sha256(source).hexdigest()[:16]}"


CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk."""
    # A read-only install makes numba fall back to the user's cache folder.
    others, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
    try:
        dispatcher = numba.njit(**_OPTIONS)(function)
        dispatcher._cache = CheckedCache(function)
        return cast(Function, dispatcher)
    finally:
        numba.config.CACHE_DIR = others


def inline(function: Function) -> Function:
    """Compile a function into each kernel that calls it."""
    # Unlike njit, this does not compile again for each constant that a caller passes.
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call, and that is too large to be worth inlining."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def frozen(values: ArrayLike, dtype: DTypeLike) -> Array:
    """A contiguous read-only view, so that all callers share one compiled signature."""
    view = np.ascontiguousarray(values, dtype=dtype).view()
    view.flags.writeable = False
    return view
