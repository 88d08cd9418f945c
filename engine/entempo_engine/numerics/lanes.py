"""Arithmetic in kernels on contiguous rows of exactly LANES doubles, as a few vector instructions.

A loop this short spends most of its time checking its length and whether its arrays overlap.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from entempo_engine.numerics.arrays import Floats

LANES = 16

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_TINY = _VECTOR([1e-200] * LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)


def padded(rows: Floats) -> Floats:
    """With zeros after each row, up to LANES."""
    return np.ascontiguousarray(np.pad(rows, ((0, 0), (0, LANES - rows.shape[1]))))


def _address(context: Any, builder: Any, kind: Any, row: Any) -> Any:
    return builder.bitcast(
        context.make_array(kind)(context, builder, row).data, _VECTOR.as_pointer()
    )


def _load(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A row, or one number in every lane."""
    if isinstance(kind, types.Array):
        return builder.load(_address(context, builder, kind, value), align=8, typ=_VECTOR)
    first = builder.insert_element(_VECTOR(None), value, _INDICES.element(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


def _in_place(formula: Callable[..., Any]) -> Callable[..., None]:
    """Code that sets the first argument to formula(builder, *arguments)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        typed = list(zip(signature.args, arguments, strict=True))
        result = formula(builder, *(_load(context, builder, *each) for each in typed))
        builder.store(result, _address(context, builder, *typed[0]), align=8)

    return generate


def _fade(typing_context: Any, row: Any, factor: Any) -> Any:
    """row *= factor, for a row that is not negative. What nears the slow subnormals becomes 0."""

    def formula(code: Any, row: Any, factor: Any) -> Any:
        product = code.fmul(row, factor)
        return code.select(code.fcmp_ordered("<", product, _TINY), _VECTOR(None), product)

    return types.void(row, factor), _in_place(formula)


def _add_product(typing_context: Any, row: Any, a: Any, b: Any) -> Any:
    """row += a * b."""
    return types.void(row, a, b), _in_place(lambda code, row, a, b: code.fadd(row, code.fmul(a, b)))


def _set_product(typing_context: Any, row: Any, a: Any, b: Any) -> Any:
    """row = a * b."""
    return types.void(row, a, b), _in_place(lambda code, row, a, b: code.fmul(a, b))


fade: Callable[[Any, Any], None] = cast(Any, intrinsic(_fade))
add_product: Callable[[Any, Any, Any], None] = cast(Any, intrinsic(_add_product))
set_product: Callable[[Any, Any, Any], None] = cast(Any, intrinsic(_set_product))
