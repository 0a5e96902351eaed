"""Single instructions of the processor that numba would not choose, for use in compiled loops."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic


@intrinsic
def _lowest_bit(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(numba.boolean, True))

    return numba.uint64(numba.uint64), generate


@intrinsic
def _add_row(context: Any, sums: Any, at: Any, pull: Any, weight: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        four = ir.VectorType(ir.DoubleType(), 4)
        cells = context.make_array(signature.args[0])(context, builder, args[0]).data
        place = builder.bitcast(builder.gep(cells, [args[1]]), four.as_pointer())
        row = ir.Constant(four, [0.0, 0.0, 1.0, 0.0])
        for k, value in enumerate(args[2:]):
            row = builder.insert_element(row, value, ir.Constant(ir.IntType(32), k))
        builder.store(builder.fadd(builder.load(place, align=8), row), place, align=8)

    return numba.void(sums, numba.uint64, numba.float64, numba.float64), generate


lowest_bit: Any = _lowest_bit  # the position of the lowest set bit
add_row: Any = _add_row  # adds (pull, weight, 1, 0) to the four sums from `at` on
