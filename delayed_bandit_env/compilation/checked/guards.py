"""Checks that are written into a function before its types are known, for what Numba would pass over in silence."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder
from numba import extending
from numba.core import cgutils, imputils, ir, types
from numba.core.base import BaseContext
from numba.core.ir import Stmt
from numba.core.typing import Signature

from delayed_bandit_env.compilation.errors import CompileError, at
from delayed_bandit_env.compilation.intrinsics import Decorator, intrinsic, jitable
from delayed_bandit_env.compilation.kinds import Deque
from delayed_bandit_env.compilation.rewriting import UNKNOWN, Rewriter, is_a

_literal_intrinsic: Decorator = extending.intrinsic(prefer_literal=True)
_STABLE = 'Use np.argsort(..., kind="stable")'
_WATCHED = (
    types.DictType | types.DictItemsIterableType | types.DictKeysIterableType | types.DictValuesIterableType | Deque
)


@_literal_intrinsic
def _refuse_if(_: object, faulty: types.Type, message: types.Type) -> tuple[Signature, Callable[..., object]]:
    def codegen(context: BaseContext, builder: object, _: object, args: Any) -> Any:
        with cgutils.if_unlikely(builder, args[0]):
            context.call_conv.return_user_exc(builder, CompileError, (message.literal_value,))
        return context.get_dummy_value()

    return types.none(types.boolean, message), codegen


def _insert_refusal(code: Rewriter, statement: Stmt, test: object, fault: str) -> None:
    message = code.insert(statement, ir.Const(at(statement.loc, fault), statement.loc))
    code.insert(statement, code.call(statement, _refuse_if, code.insert(statement, test), message))


@jitable
def _has_ties(values: object) -> bool:
    ordered = np.sort(np.asarray(values))
    return bool((ordered[1:] == ordered[:-1]).any())


def guard_sorts(code: Rewriter) -> None:
    """Unless a sort is stable, the order of its ties is NumPy's own, and even differs between processors."""
    for statement in code.assignments("call"):
        call = statement.value
        function, method, named = code.value_of(call.func), code.definition(call.func), dict(call.kws)
        name = method.attr if is_a(method, "getattr") else getattr(function, "__name__", "")
        if name in ("partition", "argpartition") or (name in ("sort", "sorted") and "key" in named):
            raise code.refuse(statement, f"compiled, {name} would give another order. {_STABLE}")
        if name == "argsort" and code.value_of(named.get("kind")) not in ("stable", "mergesort"):
            values = method.value if function is UNKNOWN else call.args[0]
            _insert_refusal(code, statement, code.call(statement, _has_ties, values), f"this sort has ties. {_STABLE}")


@intrinsic
def _watched_size(_: object, iterable: types.Type) -> tuple[Signature, Callable[..., object]]:
    def codegen(context: BaseContext, builder: IRBuilder, signature: Signature, args: object) -> Any:
        if isinstance(iterable, _WATCHED):
            return context.compile_internal(builder, lambda own: len(own), signature, args)
        return cgutils.intp_t(0)

    return types.intp(iterable), codegen


def guard_iteration(code: Rewriter) -> None:
    """Python raises an error if a dict or a deque changes size inside a loop over it."""
    for statement in code.assignments("iternext"):
        start = code.definition(statement.value.value)
        made = code.definition(start.value) if is_a(start, "getiter") else None
        if made is None or (is_a(made, "call") and code.value_of(made.func) in (range, enumerate, zip)):
            continue
        before = code.assignment_of(start)
        iterable = code.insert(before, start.value)
        size = code.insert(before, code.call(before, _watched_size, iterable))
        now = code.insert(statement, code.call(statement, _watched_size, iterable))
        fault = "this loop's dict or deque changed size. Loop over a list(...) of it"
        _insert_refusal(code, statement, ir.Expr.binop(operator.ne, size, now, statement.loc), fault)


@intrinsic
def _apart(_: object, operand: types.Type) -> tuple[Signature, Callable[..., object]]:
    kind = operand.copy(layout="C", readonly=False) if isinstance(operand, types.Array) else operand

    def codegen(context: Any, builder: Any, signature: object, args: Any) -> Any:
        if isinstance(operand, types.Array):
            return context.compile_internal(builder, lambda array: array.copy(), signature, args)
        return imputils.impl_ret_borrowed(context, builder, kind, args[0])

    return kind(operand), codegen


def guard_overlap(code: Rewriter) -> None:
    """In `table -= table[0]`, NumPy reads the right side before it writes. Numba would not."""
    for statement in code.assignments("inplace_binop"):
        made = code.definition(statement.value.rhs)
        if not isinstance(made, ir.Const) and not is_a(made, "binop"):  # which makes a new array
            statement.value.rhs = code.insert(statement, code.call(statement, _apart, statement.value.rhs))
