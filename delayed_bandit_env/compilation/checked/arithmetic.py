"""Where machine arithmetic would part from Python's, checked code raises an error instead."""

import math
import operator
from typing import Any

import numpy as np
from numba.core import cgutils, ir, lowering, types
from numba.core.ir import Expr, Var

from delayed_bandit_env.compilation.classes import is_ours
from delayed_bandit_env.compilation.errors import CompileError, at
from delayed_bandit_env.compilation.kinds import unwrapped

_OVERFLOWS = {"add": "sadd", "sub": "ssub", "mul": "smul"}
_TOO_LARGE = "this integer does not fit in 64 bits. Work in floats, as in 2.0 ** n, or keep it smaller"
_ROUNDING = (int, round, math.floor, math.ceil, math.trunc)
_GROWING = ("add", "sub", "mul", "lshift")
_SPELT_ALIKE = (types.Integer, types.UnicodeType, types.StringLiteral)
_LARGEST = 2.0**63


class ArithmeticLower(lowering.Lower):  # type: ignore[misc]
    def lower_binop(self, result_type: object, expression: Any, function: Any) -> Any:
        name = (expression.immutable_fn if expression.op == "inplace_binop" else function).__name__
        operands = [expression.lhs, expression.rhs]
        if not all(self._is(types.Integer | types.Float | types.Boolean, operand) for operand in operands):
            return super().lower_binop(result_type, expression, function)
        # NumPy's numbers give infinity or NaN where Python's raise an error.
        pythons = not any(self._comes_from_numpy(operand, set()) for operand in operands)
        whole = self.fndesc.calltypes[expression].return_type == types.int64
        if pythons and name in ("truediv", "floordiv", "mod"):
            zero = self.builder.fcmp_ordered("==", self._as(types.float64, expression.rhs), _real(0))
            self._raise_if(zero, "division by zero. Test the divisor first")
        if whole:
            self._check_integers(name, *(self._as(types.int64, operand) for operand in operands))
        result = super().lower_binop(result_type, expression, function)
        if pythons and name == "pow" and result_type == types.float64:
            self._check_finite(result, operands)
        if name in _GROWING and not is_ours(self.func_ir.func_id.func.original):
            self._check_small_types(operands, self.context.cast(self.builder, result, result_type, types.int64))
        return result

    def lower_expr(self, result_type: object, expression: Expr) -> Any:
        inverts = expression.op == "unary" and expression.fn is operator.invert
        if (
            inverts
            and self._is(types.Boolean, expression.value)
            and not self._comes_from_numpy(expression.value, set())
        ):
            raise CompileError(at(self.loc, "~ makes -1 or -2 of Python's False and True. Write `not`"))
        return super().lower_expr(result_type, expression)

    def lower_call(self, result_type: object, call: Any) -> Any:
        signature, function = self.fndesc.calltypes[call], getattr(self.typeof(call.func.name), "typing_key", None)
        numbers = call.args and all(self._is(types.Integer | types.Float, argument) for argument in call.args)
        if function in _ROUNDING and len(call.args) == 1 and self._is(types.Float, call.args[0]):
            fits = self._is_below(self._as(types.float64, call.args[0]), _LARGEST)
            self._raise_if(self.builder.not_(fits), "NaN or a huge number cannot become an int. Test for it first")
        self._refuse_other_meanings(function, call)
        if function is round and len(call.args) == 2 and self._is(types.Float, call.args[0]):
            self._check_rounding(*call.args)
        result = super().lower_call(result_type, call)
        if (
            numbers
            and getattr(function, "__module__", "") == "math"
            and signature.return_type == result_type == types.float64
        ):
            self._check_finite(result, call.args)
        return result

    def _refuse_other_meanings(self, function: object, call: Any) -> None:
        given = [unwrapped(self.typeof(own.name)) for own in [*call.args, *dict(call.kws).values()]]
        if (owner := getattr(self.typeof(call.func.name), "this", None)) is not None:
            given.insert(0, owner)
        elements = [getattr(kind, "dtype", kind) for kind in given]
        clips = function is np.clip or "'clip'" in str(function)
        if clips and isinstance(elements[0], types.Integer) and any(isinstance(own, types.Float) for own in elements):
            raise CompileError(at(self.loc, "compiled, clip would keep integers. Call .astype(float) on them first"))
        in_a_message = isinstance(self._cur_ir_block.terminator, ir.Raise | ir.DynamicRaise)
        if function is str and not in_a_message and not all(isinstance(own, _SPELT_ALIKE) for own in given):
            raise CompileError(at(self.loc, "compiled code cannot spell this as text. Use the value itself"))

    def _check_integers(self, name: str, left: Any, right: Any) -> None:
        builder, zero = self.builder, left.type(0)
        if name in _OVERFLOWS:
            outcome = getattr(builder, f"{_OVERFLOWS[name]}_with_overflow")(left, right)
            self._raise_if(builder.extract_value(outcome, 1), _TOO_LARGE)
        elif name == "pow":
            negative = builder.icmp_signed("<", right, zero)
            self._raise_if(negative, "an int to a negative power is a float. Make the base a float, as in 2.0 ** n")
            power = self.context.get_function(operator.pow, types.float64(types.float64, types.float64))
            size = power(builder, [builder.sitofp(operand, _real(0).type) for operand in (left, right)])
            self._raise_if(builder.not_(self._is_below(size, _LARGEST)), _TOO_LARGE)
        elif name in ("lshift", "rshift"):
            self._raise_if(builder.icmp_unsigned(">", right, left.type(63)), _TOO_LARGE)
            if name == "lshift":
                self._raise_if(
                    builder.icmp_signed("!=", builder.ashr(builder.shl(left, right), right), left), _TOO_LARGE
                )

    def _check_small_types(self, operands: list[Any], result: Any) -> None:
        """NumPy keeps a result in its operands' type, where Numba widens it."""
        kinds = [unwrapped(self.typeof(operand.name)) for operand in operands]
        small = [kind for kind in kinds if isinstance(kind, types.Integer) and kind.bitwidth < 64]
        if all(isinstance(kind, types.Boolean) for kind in kinds):
            beyond = self.builder.icmp_unsigned(">", result, result.type(1))
            self._raise_if(beyond, "NumPy's True and True add up to True, and Python's to 2. Put int(...) around each")
        elif types.uint64 in kinds and any(getattr(kind, "signed", False) for kind in kinds):
            raise CompileError(at(self.loc, "this mixes np.uint64 with a signed integer. Convert one of them"))
        elif small and all(isinstance(kind, types.Integer) for kind in kinds):
            kept = max(small, key=lambda kind: kind.bitwidth)
            beyond = self.builder.icmp_unsigned(
                ">", self.builder.sub(result, result.type(kept.minval)), result.type(kept.maxval - kept.minval)
            )
            self._raise_if(beyond, f"this does not fit in {kept}. Put int(...) around each number, or use np.int64")

    def _check_rounding(self, number: object, digits: object) -> None:
        """Python rounds the exact decimal value, and NumPy and Numba the product with a power of 10."""
        if not self._comes_from_numpy(number, set()):
            given = [self._as(types.float64, number), self._as(types.float64, digits)]
            signature = types.boolean(types.float64, types.float64)
            close = self.context.compile_internal(self.builder, _is_nearly_half_way, signature, given)
            self._raise_if(close, "compiled, round could go the other way here. Use np.round")

    def _check_finite(self, result: object, arguments: list[Any]) -> None:
        wrong = self.builder.not_(self._is_below(result, math.inf))
        for argument in arguments:
            wrong = self.builder.and_(wrong, self._is_below(self._as(types.float64, argument), math.inf))
        self._raise_if(wrong, "math domain or range error, as in log(0) or exp(1000). Keep the argument in range")

    def _comes_from_numpy(self, variable: Var, visited: set[str]) -> bool:
        """Whether Python would surely hold this number as one of NumPy's."""
        if variable.name in visited:
            return False
        visited = visited | {variable.name}
        definitions = self.func_ir._definitions.get(variable.name, [])
        return bool(definitions) and all(self._makes_numpy(definition, visited) for definition in definitions)

    def _makes_numpy(self, definition: Any, visited: set[str]) -> bool:
        if isinstance(definition, ir.Var):
            return self._comes_from_numpy(definition, visited)
        operation = getattr(definition, "op", "")
        if operation in ("getitem", "static_getitem"):
            return self._is(types.Array, definition.value)
        if operation in ("binop", "inplace_binop", "unary"):
            return any(self._comes_from_numpy(operand, visited) for operand in definition.list_vars())
        if operation == "call":
            function = self.typeof(definition.func.name)
            of_array = isinstance(function, types.BoundFunction) and isinstance(function.this, types.Array)
            key = getattr(function, "typing_key", None)
            return of_array or isinstance(key, np.ufunc) or getattr(key, "__module__", "") == "numpy"
        return False

    def _is(self, family: Any, variable: Any) -> bool:
        return isinstance(unwrapped(self.typeof(variable.name)), family)

    def _as(self, kind: types.Type, variable: Var) -> Any:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), kind)

    def _is_below(self, number: object, size: float) -> Any:
        """In size. NaN is not."""
        builder = self.builder
        return builder.and_(
            builder.fcmp_ordered("<", number, _real(size)), builder.fcmp_ordered(">", number, _real(-size))
        )

    def _raise_if(self, condition: object, fault: str) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.call_conv.return_user_exc(self.builder, CompileError, (at(self.loc, fault),))


def _is_nearly_half_way(number: float, digits: float) -> bool:
    scaled = abs(number) * math.pow(10, digits)
    return abs(scaled % 1 - 0.5) < 1e-15 * scaled and number * 1024 % 1 != 0


def _real(number: float) -> Any:
    return cgutils.ir.DoubleType()(number)
