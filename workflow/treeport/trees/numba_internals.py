"""Every use of numba and llvmlite below their stable interfaces.

pyproject.toml bounds both versions for the sake of this file. Check it before raising the bounds.
"""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import intrinsic, models, register_model

# Callers hand kernels all the memory they need. Without numba's runtime no array is
# reference-counted, which is what makes small functions over tuples of arrays free.
LEAN_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}
_DIGEST_BYTES = hashlib.sha256().digest_size


class _CheckedFiles(IndexDataCacheFile):
    """Cache files with checksums, since damaged machine code would load and then misbehave."""

    def _write(self, path: str, content: object) -> None:
        pickled = self._dump(content)
        with self._open_for_write(path) as file:
            file.write(self._digest(pickled) + pickled)

    def _read(self, path: str) -> Any:
        """None if the file is absent, damaged or out of date."""
        try:
            stored = Path(path).read_bytes()
        except OSError:
            return None
        digest, pickled = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        return pickle.loads(pickled) if digest == self._digest(pickled) else None

    def _digest(self, pickled: bytes) -> bytes:
        return hashlib.sha256(repr((self._version, self._source_stamp)).encode() + pickled).digest()

    def _save_index(self, overloads: object) -> None:
        self._write(self._index_path, overloads)

    def _load_index(self) -> Any:
        return self._read(self._index_path) or {}

    def _save_data(self, name: str, data: object) -> None:
        self._write(self._data_path(name), data)

    def _load_data(self, name: str) -> Any:
        return self._read(self._data_path(name))


class _CheckedCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first set up its compiler and runtime, which finished kernels do not need.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # a full disk only means compiling again next time
            super().save_overload(signature, result)


def cache_in(folder: Path, compiled: Any) -> None:
    """Keep a function's machine code with checksums, so that a damaged file is compiled again."""
    # A read-only install makes numba fall back to the user's cache folder.
    others, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        compiled._cache = _CheckedCache(compiled.py_func)
    except RuntimeError:  # that cannot be written either, so each process compiles for itself
        pass
    finally:
        numba.config.CACHE_DIR = others


class _RawCode(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class PartCompiler(Compiler):
    """Compiles a function that only kernels call. LLVM optimises it once, inside the kernel.

    numba would optimise each and make machine code of it, and again inside each of its callers.
    """

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state
        state.flags.no_compile = True
        state.library = _RawCode(state.targetctx.codegen(), function.__qualname__)
        result = super().compile_extra(function)
        # Callers find a function by its entry point. Any built-in method of its own will do.
        result = result._replace(entry_point=state.library.__sizeof__)
        state.targetctx.insert_user_function(result.entry_point, result.fndesc, [state.library])
        return result


def when_compiling(notify: Callable[[], None]) -> AbstractContextManager[None]:
    """Within this context, `notify` is called whenever numba starts to compile a function."""

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            notify()

        def on_end(self, _: object) -> None:
            pass

    return event.install_listener("numba:compile", Listener())


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [start])


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, start: Any, length: int) -> Any:
    vector = ir.VectorType(context.get_data_type(kind.dtype), length)
    return builder.bitcast(_address(context, builder, kind, array, start), vector.as_pointer())


def vector_add(length: int) -> Any:
    """Machine code for `simd.add_four`, on `length` numbers."""

    @intrinsic
    def add(_: Any, sums: Any, at: Any, terms: Any, start: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
            target = _vector_at(context, builder, sums, given[0], given[1], length)
            source = _vector_at(context, builder, terms, given[2], given[3], length)
            total = builder.fadd(builder.load(target, align=8), builder.load(source, align=8))
            builder.store(total, target, align=8)

        return types.void(sums, types.intp, terms, types.intp), generate

    return add


def vector_count_below(length: int) -> Any:
    """Machine code for `simd.count_below`, on `length` keys."""

    @intrinsic
    def count(_: Any, keys: Any, start: Any, key: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            address = _vector_at(context, builder, keys, given[0], given[1], length)
            block = builder.load(address, align=4)
            everywhere = _repeated(builder, given[2], block.type)
            bits = builder.bitcast(builder.icmp_signed("<", block, everywhere), ir.IntType(length))
            return builder.zext(builder.ctpop(bits), context.get_value_type(types.intp))

        return types.intp(keys, types.intp, types.int32), generate

    return count


STRIP_WIDTH = 16
_STRIP_CODE = ir.VectorType(ir.DoubleType(), STRIP_WIDTH)


class _Strip(types.Type):
    """A SIMD vector of STRIP_WIDTH float64, which a kernel holds in registers."""


_STRIP = _Strip("treeport_strip")
register_model(_Strip)(lambda manager, kind: models.PrimitiveModel(manager, kind, _STRIP_CODE))


def _as_strip(builder: Any, value: Any) -> Any:
    return value if value.type == _STRIP_CODE else _repeated(builder, value, _STRIP_CODE)


@intrinsic
def strip_load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        address = _vector_at(context, builder, array, given[0], given[1], STRIP_WIDTH)
        return builder.load(address, align=8)

    return _STRIP(array, types.intp), generate


@intrinsic
def strip_store(_: Any, array: Any, at: Any, strip: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        address = _vector_at(context, builder, array, given[0], given[1], STRIP_WIDTH)
        builder.store(given[2], address, align=8)

    return types.void(array, types.intp, _STRIP), generate


def strip_operation(name: str) -> Any:
    """Machine code for an instruction such as fadd, on two strips or float64."""

    @intrinsic
    def operate(_: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            return getattr(builder, name)(*(_as_strip(builder, value) for value in given))

        return _STRIP(first, second), generate

    return operate


@intrinsic
def strip_select(_: Any, flags: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        chosen = builder.fcmp_ordered(">", given[0], _STRIP_CODE(None))
        return builder.select(chosen, *(_as_strip(builder, value) for value in given[1:]))

    return _STRIP(_STRIP, first, second), generate


BYTE_STRIP_WIDTH = 256
_BYTE_STRIP_CODE = ir.VectorType(ir.IntType(8), BYTE_STRIP_WIDTH)


class _ByteStrip(types.Type):
    """A SIMD vector of BYTE_STRIP_WIDTH bytes."""


_BYTE_STRIP = _ByteStrip("treeport_byte_strip")
register_model(_ByteStrip)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _BYTE_STRIP_CODE)
)


@intrinsic
def byte_strip_zeros(_: Any) -> Any:
    return _BYTE_STRIP(), lambda *_: _BYTE_STRIP_CODE(None)


@intrinsic
def byte_strip_store(_: Any, array: Any, strip: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        start = context.get_constant(types.intp, 0)
        address = _vector_at(context, builder, array, given[0], start, BYTE_STRIP_WIDTH)
        builder.store(given[1], address, align=1)

    return types.void(array, _BYTE_STRIP), generate


@intrinsic
def byte_strip_relabel(
    _: Any, labels: Any, keys: Any, start: Any, mask: Any, bar: Any, old: Any, new: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        address = _vector_at(context, builder, keys, given[1], given[2], BYTE_STRIP_WIDTH)
        masks, bars, olds, news = (_repeated(builder, byte, _BYTE_STRIP_CODE) for byte in given[3:])
        passes = builder.icmp_signed(">", builder.and_(builder.load(address, align=1), masks), bars)
        moves = builder.and_(passes, builder.icmp_signed("==", given[0], olds))
        return builder.select(moves, news, given[0])

    bytes_ = (types.int8, types.int8, types.uint8, types.uint8)
    return _BYTE_STRIP(_BYTE_STRIP, keys, types.intp, *bytes_), generate


def _repeated(builder: Any, value: Any, vector: Any) -> Any:
    alone = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(alone, alone, ir.VectorType(ir.IntType(32), vector.count)(None))


@intrinsic
def pair_add(_: Any, sums: Any, at: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        target = _vector_at(context, builder, sums, given[0], given[1], 2)
        terms = ir.VectorType(ir.IntType(64), 2)(None)
        for lane in range(2):
            terms = builder.insert_element(terms, given[2 + lane], ir.IntType(32)(lane))
        builder.store(builder.add(builder.load(target, align=8), terms), target, align=8)

    return types.void(sums, types.intp, types.int64, types.int64), generate


def _word_at(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    first = _address(context, builder, kind, array, start)
    return builder.bitcast(first, ir.IntType(32).as_pointer())


@intrinsic
def unaligned_load(_: Any, cells: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        word = builder.load(_word_at(context, builder, cells, *given), align=1)
        return builder.zext(word, ir.IntType(64))

    return types.int64(cells, types.intp), generate


@intrinsic
def unaligned_store(_: Any, cells: Any, at: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[2], _word_at(context, builder, cells, *given[:2]), align=1)

    return types.void(cells, types.intp, types.uint32), generate


@intrinsic
def bit_reverse(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.bitreverse(given[0])

    return types.uint64(types.uint64), generate


@intrinsic
def cache_prefetch(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *given), cgutils.voidptr_t)
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # to read, soon, as data

    return types.void(array, types.intp), generate


@intrinsic
def atomic_store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store_atomic(given[2], _address(context, builder, array, *given[:2]), "release", 8)

    return types.void(array, types.intp, types.int64), generate


@intrinsic
def atomic_load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        address = _address(context, builder, array, *given)
        return builder.load_atomic(address, "acquire", 8, typ=ir.IntType(64))

    return types.int64(array, types.intp), generate


SHORTEST_SLEEP_SECONDS = 0.0 if os.name == "nt" else 6e-5  # Linux adds 50 µs to any sleep


@intrinsic
def shortest_sleep(_: Any) -> Any:
    """On Windows, whose sleeps take a millisecond or more, the thread only yields its core."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        name, delay = ("SwitchToThread", []) if os.name == "nt" else ("usleep", [ir.IntType(32)(1)])
        kind = ir.FunctionType(ir.IntType(32), [one.type for one in delay])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), delay)

    return types.void(), generate
