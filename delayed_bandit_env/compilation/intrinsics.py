"""The machine-code half of `primitives.py`, and the moves between a struct and a tuple of its fields."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import extending
from numba.core import cgutils, imputils, types
from numba.cpython.listobj import ListInstance
from numba.experimental import structref

from delayed_bandit_env.checks import ArmError
from delayed_bandit_env.compilation import primitives
from delayed_bandit_env.compilation.memory import payload
from delayed_bandit_env.compilation.structs import Struct

Decorator = Callable[[Callable[..., Any]], Any]
intrinsic: Decorator = extending.intrinsic


def _implements(primitive: Callable[..., Any], **options: bool) -> Decorator:
    decorator: Decorator = extending.overload(primitive, strict=False, jit_options=options)
    return decorator


def stored(field: Any) -> Any:
    """A text field is a constant, and part of its struct's type: memory holds nothing for it."""
    return types.none if isinstance(field, types.StringLiteral) else field


@intrinsic
def fields_of(_: Any, kind: Struct) -> Any:
    result = types.Tuple([stored(field) for field in kind.field_dict.values()])

    def codegen(context: Any, builder: Any, _: Any, args: Any) -> Any:
        fields = payload(context, builder, kind, args[0])
        values = context.make_tuple(builder, result, [getattr(fields, name) for name in kind.field_dict])
        return imputils.impl_ret_borrowed(context, builder, result, values)

    return result(kind), codegen


@intrinsic
def fill(_: Any, kind: Struct, values: Any) -> Any:
    """Set the fields of a new struct. A list starts empty, whatever stands in its place."""

    def codegen(context: Any, builder: Any, _: Any, args: Any) -> Any:
        fields = payload(context, builder, kind, args[0])
        given = cgutils.unpack_tuple(builder, args[1])
        for (name, field), value in zip(kind.field_dict.items(), given, strict=True):
            if isinstance(field, types.List):
                empty = ListInstance.allocate(context, builder, field, 0)
                setattr(fields, name, empty.value)
            else:
                context.nrt.incref(builder, field, value)
                setattr(fields, name, value)
        return context.get_dummy_value()

    return types.none(kind, values), codegen


@intrinsic
def _copy_fields(_: Any, kind: Struct, same_kind: Struct) -> Any:
    def codegen(context: Any, builder: Any, _: Any, args: Any) -> Any:
        target, origin = (payload(context, builder, kind, struct) for struct in args)
        for name, field in kind.field_dict.items():
            value = getattr(origin, name)
            if isinstance(field, Struct | types.Array | types.List):
                value = context.compile_internal(builder, _clone_field, field(field), [value])
            else:
                context.nrt.incref(builder, field, value)
            setattr(target, name, value)
        return context.get_dummy_value()

    return types.none(kind, same_kind), codegen


def _clone_field(value: Any) -> Any:
    return primitives.clone(value)


@_implements(primitives.clone)
def _clone(instance: Any) -> Any:
    kind = instance
    if isinstance(kind, types.Array):
        return lambda instance: instance.copy() if instance.size else instance
    if isinstance(kind, types.List):
        return lambda instance: [primitives.clone(item) for item in instance]
    if not isinstance(kind, Struct):
        return lambda instance: instance

    def clone_struct(instance: Any) -> Any:
        copy = structref.new(kind)
        _copy_fields(copy, instance)
        return copy

    return clone_struct


@_implements(primitives.int_buffer)
def _int_buffer(size: Any) -> Any:
    return lambda size: np.zeros(size, np.int32)


@_implements(primitives.float_buffer)
def _float_buffer(size: Any) -> Any:
    return lambda size: np.zeros(size, np.float64)


@_implements(primitives.doubled)
def _doubled(buffer: Any) -> Any:
    def doubled(buffer: Any) -> Any:
        larger = np.empty(2 * len(buffer), buffer.dtype)
        for index in range(len(buffer)):
            larger[index] = buffer[index]
        return larger

    return doubled


@_implements(primitives.unsigned, forceinline=True)
def _unsigned(number: Any) -> Any:
    return lambda number: np.uint64(number)


@_implements(primitives.checked_arm, forceinline=True)
def _checked_arm(choice: Any, n_arms: Any) -> Any:
    is_integer = isinstance(choice, types.Integer | types.Boolean)

    def checked_arm(choice: Any, n_arms: int) -> int:
        if not (is_integer and 0 <= choice < n_arms):
            raise ArmError(choice, n_arms)
        return int(choice)

    return checked_arm


@_implements(primitives.tell_redirected)
def _tell_redirected(agent: Any, step: Any, chosen: Any, played: Any) -> Any:
    if hasattr(agent.source, "redirected"):
        return lambda agent, step, chosen, played: agent.redirected(step, chosen, played)
    return lambda agent, step, chosen, played: None


def _call(context: Any, builder: Any, address: Any, objects: list[Any]) -> Any:
    """Call a Python function, release its arguments, and pass on any exception."""
    api = context.get_python_api(builder)
    result = api.call_function_objargs(builder.inttoptr(address, api.pyobj), objects)
    for argument in objects:
        api.decref(argument)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
        context.call_conv.return_exc(builder)
    return result


def _boxed(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    api = context.get_python_api(builder)
    pairs = zip(kinds, cgutils.unpack_tuple(builder, values), strict=True)
    return [api.from_native_value(kind, value) for kind, value in pairs]


@intrinsic
def _call_python(_: Any, address: Any, args: Any) -> Any:
    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        result = _call(context, builder, values[0], _boxed(context, builder, args, values[1]))
        context.get_python_api(builder).decref(result)
        return context.get_dummy_value()

    return types.none(address, args), codegen


@intrinsic
def _ask_python(_: Any, address: Any, args: Any, convert: Any) -> Any:
    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        api = context.get_python_api(builder)
        result = _call(context, builder, values[0], _boxed(context, builder, args, values[1]))
        answer = cgutils.alloca_once_value(builder, api.long_as_longlong(result))
        with builder.if_else(api.c_api_error(), likely=False) as (unusual, usual):
            with unusual:
                api.err_clear()
                converted = _call(context, builder, values[2], [result])
                builder.store(api.long_as_longlong(converted), answer)
                api.decref(converted)
            with usual:
                api.decref(result)
        return builder.load(answer)

    return types.int64(address, args, convert), codegen


@_implements(primitives.call_python)
def _call_python_overload(address: Any, args: Any) -> Any:
    return lambda address, args: _call_python(address, args)


@_implements(primitives.ask_python)
def _ask_python_overload(address: Any, args: Any, convert: Any) -> Any:
    return lambda address, args, convert: _ask_python(address, args, convert)
