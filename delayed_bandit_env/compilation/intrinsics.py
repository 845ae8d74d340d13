"""The machine-code half of `primitives.py`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder
from numba import extending
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.typing import Signature

from delayed_bandit_env.checks import MAX_ARMS, ArmError, InputError
from delayed_bandit_env.compilation import primitives

Decorator = Callable[[Callable[..., Any]], Any]
intrinsic: Decorator = extending.intrinsic
jitable: Decorator = extending.register_jitable


def implements(primitive: Callable[..., Any], **options: bool) -> Decorator:
    decorator: Decorator = extending.overload(primitive, strict=False, jit_options=options)
    return decorator


@implements(primitives.int_buffer)
def _int_buffer(size: types.Type) -> Callable[..., object] | None:
    return lambda size: np.zeros(size, np.int32)


@implements(primitives.float_buffer)
def _float_buffer(size: types.Type) -> Callable[..., object] | None:
    return lambda size: np.zeros(size, np.float64)


@implements(primitives.doubled)
def _doubled(buffer: object) -> Callable[..., object] | None:
    def doubled(buffer: Any) -> Any:
        larger = np.empty(2 * len(buffer), buffer.dtype)
        for index in range(len(buffer)):
            larger[index] = buffer[index]
        return larger

    return doubled


@implements(primitives.unsigned, forceinline=True)
def _unsigned(number: types.Type) -> Callable[..., object] | None:
    return lambda number: np.uint64(number)


@jitable
def _some(choice: Any, n_arms: int) -> Any:
    if choice is None:
        raise ArmError(None, n_arms)
    return choice + 0


@implements(primitives.checked_arm, forceinline=True)
def _checked_arm(choice: object, n_arms: object) -> Callable[..., object] | None:
    if isinstance(choice, types.Optional):
        return lambda choice, n_arms: primitives.checked_arm(_some(choice, n_arms), n_arms)
    if choice == types.none:
        return lambda choice, n_arms: _some(None if n_arms else 0, n_arms)

    def checked_arm(choice: Any, n_arms: int) -> int:
        if not 0 <= choice < n_arms:
            raise ArmError(choice, n_arms)
        return int(choice)

    def refuse(choice: Any, n_arms: int) -> int:
        if n_arms:  # always, but the caller needs a type to be returned
            raise ArmError(choice, n_arms)
        return 0

    return checked_arm if isinstance(choice, types.Integer | types.Boolean) else refuse


@implements(primitives.whole)
def _whole(step: object) -> Callable[..., object] | None:
    is_integer = isinstance(getattr(step, "type", step), types.Integer | types.Boolean)

    def whole(step: Any) -> int:
        if not is_integer:
            raise InputError(primitives.NOT_WHOLE, step)
        return int(step)

    return whole


@implements(primitives.real)
def _real(reward: types.Type) -> Callable[..., object] | None:
    return lambda reward: reward * 1.0


@implements(primitives.checked_start)
def _checked_start(problem: object, rng: types.Type) -> Callable[..., object] | None:
    def checked_start(problem: Any, rng: object) -> None:
        if not (1 <= problem.n_arms <= MAX_ARMS and problem.horizon >= 1):
            raise InputError("a problem needs from 1 to {:,} arms, and a horizon of at least 1", MAX_ARMS)

    return checked_start


@implements(primitives.tell_redirected)
def _tell_redirected(
    agent: types.Type, step: types.Type, chosen: types.Type, played: types.Type
) -> Callable[..., object] | None:
    if hasattr(agent.source, "redirected"):
        return lambda agent, step, chosen, played: agent.redirected(step, chosen, played)
    return lambda agent, step, chosen, played: None


@intrinsic
def _call_compiled(
    _: object, address: types.Type, like: types.Type, args: types.Type
) -> tuple[Signature, Callable[..., object]]:
    returns, takes = types.unliteral(like), list(args)

    def codegen(context: Any, builder: Any, _: object, values: Any) -> Any:
        convention, given = context.call_conv, cgutils.unpack_tuple(builder, values[2])
        function = builder.inttoptr(values[0], convention.get_function_type(returns, takes).as_pointer())
        status, result = convention.call_function(builder, function, returns, takes, given)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return returns(address, like, args), codegen


def _call(context: BaseContext, builder: IRBuilder, address: object, objects: list[Any]) -> Any:
    """Call a Python function, release its arguments, and pass on any exception."""
    api = context.get_python_api(builder)
    result = api.call_function_objargs(builder.inttoptr(address, api.pyobj), objects)
    for argument in objects:
        api.decref(argument)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
        context.call_conv.return_exc(builder)
    return result


def _boxed(context: BaseContext, builder: object, kinds: Any, values: Any) -> list[Any]:
    api = context.get_python_api(builder)
    pairs = zip(kinds, cgutils.unpack_tuple(builder, values), strict=True)
    return [api.from_native_value(kind, value) for kind, value in pairs]


@intrinsic
def _call_python(_: object, address: types.Type, args: object) -> tuple[Signature, Callable[..., object]]:
    def codegen(context: Any, builder: Any, _: object, values: Any) -> Any:
        result = _call(context, builder, values[0], _boxed(context, builder, args, values[1]))
        context.get_python_api(builder).decref(result)
        return context.get_dummy_value()

    return types.none(address, args), codegen


@intrinsic
def _ask_python(
    _: object, address: types.Type, args: object, convert: types.Type
) -> tuple[Signature, Callable[..., object]]:
    def codegen(context: Any, builder: Any, _: object, values: Any) -> Any:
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


@implements(primitives.call_compiled, forceinline=True, _nrt=False)
def _call_compiled_overload(address: types.Type, like: types.Type, args: types.Type) -> Callable[..., object] | None:
    return lambda address, like, args: _call_compiled(address, like, args)


@implements(primitives.call_python)
def _call_python_overload(address: types.Type, args: types.Type) -> Callable[..., object] | None:
    return lambda address, args: _call_python(address, args)


@implements(primitives.ask_python)
def _ask_python_overload(address: types.Type, args: types.Type, convert: types.Type) -> Callable[..., object] | None:
    return lambda address, args, convert: _ask_python(address, args, convert)
