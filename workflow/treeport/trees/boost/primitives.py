from typing import Any
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _at(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [start])


@intrinsic
def add_pair(_: Any, sums: Any, at: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        pair = ir.VectorType(ir.IntType(64), 2)
        target = builder.bitcast(_at(context, builder, sums, given[0], given[1]), pair.as_pointer())
        terms = pair(None)
        for lane in range(2):
            terms = builder.insert_element(terms, given[2 + lane], ir.IntType(32)(lane))
        builder.store(builder.add(builder.load(target, align=8), terms), target, align=8)

    return types.void(sums, types.intp, types.int64, types.int64), generate


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        address = builder.bitcast(_at(context, builder, array, *given), cgutils.voidptr_t)
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])

    return types.void(array, types.intp), generate


@intrinsic
def publish(_: Any, array: Any, at: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store_atomic(given[2], _at(context, builder, array, *given[:2]), "release", 8)

    return types.void(array, types.intp, types.int64), generate


@intrinsic
def observe(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load_atomic(_at(context, builder, array, *given), "acquire", 8, typ=ir.IntType(64))

    return types.int64(array, types.intp), generate


@intrinsic
def let_others_run(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        kind = ir.FunctionType(ir.IntType(32), [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "sched_yield"), [])

    return types.void(), generate
