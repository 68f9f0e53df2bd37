"""Compiled loops, the processor instructions that numba doesn't name, and arrays that grow."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])
Whole = int | np.integer
Real = float | np.floating
_CACHE_LINE = 64


def _compile(function: F, **options: Any) -> F:
    # Floating point stays strict, so that results repeat to the bit.
    return cast(F, numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function))  # type: ignore[call-overload]


def compiled(function: F) -> F:
    """Machine code, kept on disk between runs."""
    return _compile(function, cache=True, nogil=True)


def in_place(function: F) -> F:
    """As `compiled`, for a function that makes no array. It is spared numba's reference counting."""
    return _compile(function, cache=True, nogil=True, _nrt=False)


def inlined(function: F) -> F:
    """A small piece of a compiled loop, which makes no array either."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True, _nrt=False)


def _instruction(emitter: Callable[..., Any]) -> Callable[..., Any]:
    """Compiled callers leave out the emitter's first argument."""
    return cast(Callable[..., Any], intrinsic(emitter))


@_instruction
def prefetch(typing: Any, array: Any, position: Any) -> Any:
    """Starts fetching `array[position]` from memory, so that waits for scattered reports overlap."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # Read, keep close, data.

    return types.void(array, types.int64), emit


@_instruction
def count_bits(typing: Any, word: Any) -> Any:
    """How many bits of a 64-bit word are set."""
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@_instruction
def at_least(typing: Any, levels: Any, start: Any, cut: Any) -> Any:
    """A bit for each of the 64 int16 `levels` from `start` on, set where it is at least `cut`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(ir.IntType(16), 64)
        data = context.make_array(levels)(context, builder, arguments[0]).data
        vector = builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer()), align=2)
        cuts = builder.insert_element(kind(None), arguments[2], cgutils.int32_t(0))
        cuts = builder.shuffle_vector(cuts, cuts, ir.VectorType(cgutils.int32_t, 64)(None))
        return builder.bitcast(builder.icmp_signed(">=", vector, cuts), ir.IntType(64))

    return types.uint64(levels, types.int64, types.int16), emit


@_instruction
def one_at_a_time(typing: Any) -> Any:
    """Keeps the loop around it from being vectorised. Looking up a table is slower that way on most processors."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)

    return types.void(), emit


@_instruction
def copy_start(typing: Any, target: Any, source: Any) -> Any:
    """Fills one record with the first bytes of a longer one, in one move rather than a field at a time."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.raw_memcpy(builder, arguments[0], arguments[1], cgutils.intp_t(target.size), 1)

    return types.void(target, source), emit


@_instruction
def copy_bytes(typing: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    """`target[at:][:count] = source[start:][:count]`, for two arrays of bytes. numba would take a byte at a time."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, from_ = (
            builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
            for kind, array, offset in ((target, *arguments[:2]), (source, *arguments[2:4]))
        )
        cgutils.raw_memcpy(builder, to, from_, arguments[4], 1)

    return types.void(target, types.int64, source, types.int64, types.int64), emit


@_instruction
def make_gap(typing: Any, array: Any, start: Any, stop: Any) -> Any:
    """Moves `array[start:stop]` up by one place. numba would do that through a temporary copy."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        held, count = context.make_array(array)(context, builder, arguments[0]), builder.sub(arguments[2], arguments[1])
        source = builder.gep(held.data, [arguments[1]])
        cgutils.raw_memmove(builder, builder.gep(source, [cgutils.intp_t(1)]), source, count, held.itemsize)

    return types.void(array, types.int64, types.int64), emit


def _widened(context: Any, builder: Any, field: Any, value: Any) -> Any:
    """A field of signed bytes as one vector of int32."""
    narrow, wide = (ir.VectorType(ir.IntType(bits), field.shape[0]) for bits in (8, 32))
    start = context.make_array(field)(context, builder, value).data
    return builder.sext(builder.load(builder.bitcast(start, narrow.as_pointer()), align=1), wide)


def _summed(builder: Any, vector: Any) -> Any:
    kind, name = ir.FunctionType(cgutils.int32_t, [vector.type]), f"llvm.vector.reduce.add.v{vector.type.count}i32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


@_instruction
def dot_bytes(typing: Any, one: Any, other: Any) -> Any:
    """The dot product of two fields of signed bytes, as vector instructions: numba would take a byte at a time."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _summed(builder, builder.mul(*(_widened(context, builder, one, field) for field in arguments)))

    return types.int32(one, other), emit


@_instruction
def bytes_apart(typing: Any, one: Any, other: Any) -> Any:
    """Likewise, the sums of the squares and of the sizes of their differences."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, second = (_widened(context, builder, one, field) for field in arguments)
        ahead = builder.icmp_signed(">", first, second)
        sizes = builder.select(ahead, builder.sub(first, second), builder.sub(second, first))
        sums = [_summed(builder, builder.mul(sizes, sizes)), _summed(builder, sizes)]
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(types.int32, 2)(one, other), emit


@inlined
def rough_log(value: Real) -> np.float32:
    """The natural logarithm to within 0.03, read from the bits of a positive float."""
    return np.float32(np.float32(value).view(np.int32)) * np.float32(8.262958e-8) - np.float32(87.99997)


@inlined
def mix(value: Whole) -> np.uint64:
    """Spreads a number over all 64 bits."""
    word = np.uint64(value) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return word ^ (word >> np.uint64(32))


def with_room(array: np.ndarray, rows: int) -> np.ndarray:
    """`array`, or a longer copy that starts on a cache line. Rows not yet written are zero and take no memory."""
    if rows <= len(array):
        return array
    shape = (max(rows, 2 * len(array)), *array.shape[1:])
    size = int(np.prod(shape)) * array.itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    longer = raw[-raw.ctypes.data % _CACHE_LINE :][:size].view(array.dtype).reshape(shape)
    longer[: len(array)] = array
    return longer
