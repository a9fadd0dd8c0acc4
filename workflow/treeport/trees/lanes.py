"""Two operations on several numbers at once, which numba does not find by itself.

They use LLVM's portable vectors, and so suit whatever processor compiles them.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 32


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, start: Any, length: int) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(
        first, ir.VectorType(context.get_data_type(kind.dtype), length).as_pointer()
    )


@intrinsic
def add_four(_: Any, sums: Any, at: Any, terms: Any, start: Any) -> Any:
    """`sums[at : at + 4] += terms[start : start + 4]`, on contiguous float64."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        target = _vector_at(context, builder, sums, given[0], given[1], 4)
        source = _vector_at(context, builder, terms, given[2], given[3], 4)
        total = builder.fadd(builder.load(target, align=8), builder.load(source, align=8))
        builder.store(total, target, align=8)

    return types.void(sums, types.intp, terms, types.intp), generate


@intrinsic
def count_below(_: Any, keys: Any, start: Any, key: Any) -> Any:
    """`(keys[start : start + LANES] < key).sum()`, on contiguous int32."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        block = builder.load(_vector_at(context, builder, keys, given[0], given[1], LANES), align=4)
        alone = builder.insert_element(block.type(None), given[2], ir.IntType(32)(0))
        everywhere = builder.shuffle_vector(alone, alone, block.type(None))
        bits = builder.bitcast(builder.icmp_signed("<", block, everywhere), ir.IntType(LANES))
        return builder.zext(builder.ctpop(bits), context.get_value_type(types.intp))

    return types.intp(keys, types.intp, types.int32), generate
