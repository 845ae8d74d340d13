"""Rewrites natural Python into what Numba can compile, and refuses what it would compile to something else."""

import random
from collections import deque
from typing import Any

import numpy as np
from numba.core import ir, types
from numba.core.ir import Stmt, Var

from delayed_bandit_env.compilation.checked import generators, operators  # noqa: F401 - `operators` registers itself
from delayed_bandit_env.compilation.classes import is_ours
from delayed_bandit_env.compilation.kinds import INIT, ClassStandIn, Deque, Struct, unwrapped, within
from delayed_bandit_env.compilation.rewriting import UNKNOWN, Rewriter, is_a
from delayed_bandit_env.compilation.transfer import empty

_SEEDERS = (np.random.default_rng, np.random.seed)


def _refuse_global_randomness(code: Rewriter) -> None:
    for call in code.assignments("call"):
        function = code.value_of(call.value.func)
        owner = getattr(function, "__self__", None)
        if isinstance(owner, random.Random | np.random.RandomState) or any(function is own for own in _SEEDERS):
            raise code.refuse(call, "these random numbers are not the run's. Draw from the rng that reset is given")


def _mend_generators(code: Rewriter) -> None:
    for call in code.assignments("call"):
        lookup = code.definition(call.value.func)
        if is_a(lookup, "getattr") and lookup.attr in generators.METHODS and code.value_of(lookup.value) is UNKNOWN:
            statement = code.assignment_of(lookup)
            lookup.value = code.insert(statement, code.call(statement, generators.mended, lookup.value))


def _negative_powers_are_floats(code: Rewriter) -> None:
    for statement in code.assignments("binop"):
        power = statement.value
        if power.fn.__name__ == "pow" and type(exponent := code.value_of(power.rhs)) is int and exponent < 0:
            power.rhs = code.insert(statement, ir.Const(float(exponent), statement.loc))


def _builtins_as_dtypes(code: Rewriter) -> None:
    """As in `np.zeros(n, dtype=int)` and `array.astype(bool)`."""
    for statement in code.assignments("call"):
        call, lookup = statement.value, code.definition(statement.value.func)

        def as_numpys(given: object, statement: Stmt = statement) -> Any:
            kind = code.value_of(given)
            return (
                code.constant(statement, np.int64 if kind is int else np.bool_)
                if kind is int or kind is bool
                else given
            )

        if is_a(lookup, "getattr") and (lookup.attr == "astype" or code.value_of(lookup.value) is np):
            call.args, call.kws = [*map(as_numpys, call.args)], [(name, as_numpys(own)) for name, own in call.kws]


def _complete_named_tuples(code: Rewriter) -> None:
    """Numba mistakes keywords and defaults, as in `Problem(n_arms=2, horizon=10)`."""
    for statement in code.assignments("call"):
        call, cls = statement.value, code.value_of(statement.value.func)
        if isinstance(cls, type) and hasattr(cls, "_field_defaults") and call.vararg is None:
            given = dict(zip(cls._fields, call.args, strict=False)) | dict(call.kws)  # type: ignore[attr-defined]
            for name in cls._field_defaults.keys() - given.keys():
                given[name] = code.constant(statement, default := cls._field_defaults[name])
                if isinstance(default, np.ndarray):  # a constant array is read-only, and so of another type
                    given[name] = code.insert(statement, code.call(statement, np.copy, given[name]))
            if given.keys() == set(cls._fields):  # type: ignore[attr-defined]
                call.args, call.kws = [given[name] for name in cls._fields], ()  # type: ignore[attr-defined]


def _create_objects(code: Rewriter) -> None:
    held = [kind for given in code.arg_types for kind in within(given) if isinstance(kind, Struct)]
    for call in code.assignments("call"):
        if isinstance(stand_in := code.value_of(call.value.func), ClassStandIn):
            cls = stand_in.__class_itself__
            kinds = [kind for kind in held if kind.source.__qualname__ == cls.__qualname__]
            if is_ours(cls) or not kinds:
                mend = "Create it in __init__ and reset it here" if hasattr(cls, "reset") else "Make it a NamedTuple"
                raise code.refuse(call, f"compiled code cannot create this {cls.__name__}. {mend}")
            _create(code, call, kinds[0])


def _create(code: Rewriter, call: Any, kind: Struct) -> None:
    """`Class(args)` becomes a new struct, and a call of its `__init__`."""
    created = code.insert(call, code.call(call, empty, code.constant(call, kind)))
    code.forget(call.value.func)
    call.value.func = code.insert(call, ir.Expr.getattr(created, INIT, call.loc))
    code.insert(call, call.value)
    code.replace(call, created)


def _type_containers(code: Rewriter) -> None:
    """Numba cannot tell what `[]` will hold, but the field that it goes into can."""
    for statement in code.statements():
        if isinstance(statement, ir.SetAttr):
            _give_type(code, statement.value, _field(_type_of(code, statement.target), statement.attr))
        elif isinstance(statement, ir.SetItem | ir.StaticSetItem):
            _give_type(code, statement.value, _item(_type_of(code, statement.target)))
        elif isinstance(statement, ir.Assign) and is_a(call := statement.value, "call") and call.args:
            method = code.definition(call.func)
            if is_a(method, "getattr") and method.attr in ("append", "appendleft", "setdefault", "get", "pop"):
                _give_type(code, call.args[-1], _item(_type_of(code, method.value)))


def _field(owner: object, name: str) -> Any:
    return unwrapped(owner.field_dict.get(name)) if isinstance(owner, Struct) else None


def _item(container: object) -> Any:
    if isinstance(container, types.DictType):
        return unwrapped(container.value_type)
    return unwrapped(container.dtype) if isinstance(container, types.List | Deque) else None


def _type_of(code: Rewriter, variable: Var) -> Any:
    """Where it follows from the arguments' types and their fields alone."""
    definition = code.definition(variable)
    if isinstance(definition, ir.Arg):
        return unwrapped(code.arg_types[definition.index])
    if is_a(definition, "getattr"):
        return _field(_type_of(code, definition.value), definition.attr)
    if is_a(definition, "getitem", "static_getitem"):
        return _item(_type_of(code, definition.value))
    if is_a(definition, "call") and code.value_of(definition.func) is empty:
        return code.value_of(definition.args[0])
    return None


def _give_type(code: Rewriter, variable: Var, kind: types.Type) -> None:
    made = code.definition(variable)
    if not isinstance(made, ir.Expr) or not isinstance(kind, types.List | types.DictType | types.BaseTuple | Deque):
        return
    statement, maker = code.assignment_of(made), code.value_of(made.func) if made.op == "call" else None
    if made.op == "build_tuple" and isinstance(kind, types.BaseTuple):
        for part, own in zip(made.items, kind, strict=False):
            _give_type(code, part, own)
    elif made.op == "binop":  # as in [0] * n
        _give_type(code, made.lhs, kind)
        _give_type(code, made.rhs, kind)
    elif maker is deque and isinstance(kind, Deque):
        _create(code, statement, kind)
    elif isinstance(kind, types.List) and (made.op == "build_list" or (maker is list and not made.args)):
        _build(code, statement, kind, made.items if made.op == "build_list" else [])
    elif isinstance(kind, types.DictType) and (made.op == "build_map" or (maker is dict and not made.args)):
        _build(code, statement, kind, made.items if made.op == "build_map" else [])


def _build(code: Rewriter, statement: Stmt, kind: types.Type, items: list[Any]) -> None:
    built = code.insert(statement, code.call(statement, empty, code.constant(statement, kind)))
    for item in items:
        name, args = ("append", [item]) if isinstance(kind, types.List) else ("setdefault", list(item))
        method = code.insert(statement, ir.Expr.getattr(built, name, statement.loc))
        code.insert(statement, ir.Expr.call(method, args, (), statement.loc))
    code.replace(statement, built)
    _type_containers(code)  # what goes into the new container now has a type too


REWRITES = (
    _refuse_global_randomness,
    _mend_generators,
    _negative_powers_are_floats,
    _builtins_as_dtypes,
    _complete_named_tuples,
    _create_objects,
    _type_containers,
)
