"""Machine code that moves a struct's fields: in from Python, out to Python, and into a copy.

In Python a dict travels as a list of pairs, an object as its handle, and a field that is not set as None.
"""

from collections.abc import Callable
from typing import Any

from llvmlite.ir import IRBuilder
from numba.core import cgutils, imputils, types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.cpython.listobj import ListInstance
from numba.experimental import structref
from numba.typed import dictobject

from delayed_bandit_env.compilation import primitives
from delayed_bandit_env.compilation.intrinsics import implements, intrinsic
from delayed_bandit_env.compilation.kinds import Struct, flag_of, unwrapped
from delayed_bandit_env.compilation.memory import Payload

_CONTAINERS = Struct | types.Array | types.List | types.DictType


def _pairs(kind: types.Type) -> Any:
    return types.List(types.Tuple([kind.key_type, kind.value_type]))


def _is_present(context: BaseContext, builder: IRBuilder, kind: types.Type, value: object) -> Any:
    """A struct's memory starts as zeros, so a container that was never set points nowhere."""
    if isinstance(kind, types.Optional):
        return cgutils.as_bool_bit(builder, context.make_helper(builder, kind, value).valid)
    if isinstance(kind, _CONTAINERS | types.NumPyRandomGeneratorType | types.UnicodeType):
        return cgutils.is_not_null(builder, context.make_helper(builder, kind, value).meminfo)
    return cgutils.true_bit


def _where(builder: Any, condition: Any, otherwise: object, make: Any) -> Any:
    slot = cgutils.alloca_once_value(builder, otherwise)
    with builder.if_then(condition):
        builder.store(make(), slot)
    return builder.load(slot)


def _from_python(context: BaseContext, builder: IRBuilder, kind: types.Type, given: object) -> Any:
    """Python has checked the value against the type, so nothing here can fail."""
    api = context.get_python_api(builder)

    def convert() -> Any:
        if isinstance(kind, types.Optional):
            return context.make_optional_value(builder, kind.type, _from_python(context, builder, kind.type, given))
        if isinstance(kind, types.BaseTuple):
            parts = [_from_python(context, builder, own, api.tuple_getitem(given, i)) for i, own in enumerate(kind)]
            return context.make_tuple(builder, kind, parts)
        if isinstance(kind, types.List):
            items = ListInstance.allocate(context, builder, kind, size := api.list_size(given))
            items.size = size
            with cgutils.for_range(builder, size) as loop:
                item = _from_python(context, builder, kind.dtype, api.list_getitem(given, loop.index))
                items.inititem(loop.index, item, incref=False)
            return items.value
        if isinstance(kind, types.DictType):
            pairs, typed = _from_python(context, builder, _pairs(kind), given), types.TypeRef(kind)
            signature = kind(typed, _pairs(kind))
            made = context.compile_internal(builder, _dict_of, signature, [context.get_dummy_value(), pairs])
            context.nrt.decref(builder, _pairs(kind), pairs)
            return made
        return api.to_native_value(kind, given).value

    nothing = context.get_constant_null(kind)
    if isinstance(kind, types.StringLiteral):
        return nothing
    return _where(builder, builder.icmp_unsigned("!=", given, api.borrow_none()), nothing, convert)


def _dict_of(kind: types.Type, pairs: Any) -> Any:
    made = empty(kind)
    for key, value in pairs:
        made[key] = value
    return made


def _to_python(context: BaseContext, builder: IRBuilder, kind: types.Type, value: object) -> Any:
    api = context.get_python_api(builder)

    def convert() -> Any:
        if isinstance(kind, types.Optional):
            return _to_python(context, builder, kind.type, context.make_helper(builder, kind, value).data)
        if isinstance(kind, types.BaseTuple):
            made = api.tuple_new(len(kind))
            for place, (own, part) in enumerate(zip(kind, cgutils.unpack_tuple(builder, value), strict=True)):
                api.tuple_setitem(made, place, _to_python(context, builder, own, part))
            return made
        if isinstance(kind, types.List):
            items = ListInstance(context, builder, kind, value)
            made = api.list_new(items.size)
            with cgutils.for_range(builder, items.size) as loop:
                api.list_setitem(made, loop.index, _to_python(context, builder, kind.dtype, items.getitem(loop.index)))
            return made
        if isinstance(kind, types.DictType):
            pairs = context.compile_internal(builder, lambda held: list(held.items()), _pairs(kind)(kind), [value])
            made = _to_python(context, builder, _pairs(kind), pairs)
            context.nrt.decref(builder, _pairs(kind), pairs)
            return made
        context.nrt.incref(builder, kind, value)
        return api.from_native_value(kind, value, context.get_env_manager(builder))

    present = _is_present(context, builder, kind, value)
    if isinstance(kind, types.StringLiteral):
        return api.make_none()
    with builder.if_then(builder.not_(present)):
        api.make_none()  # the reference that the caller takes
    return _where(builder, present, api.borrow_none(), convert)


def _copy(context: BaseContext, builder: IRBuilder, kind: types.Type, value: object) -> Any:
    def convert() -> Any:
        if isinstance(kind, types.Optional):
            inner = _copy(context, builder, kind.type, context.make_helper(builder, kind, value).data)
            return context.make_optional_value(builder, kind.type, inner)
        if isinstance(kind, Struct):
            return _copy_struct(context, builder, kind, value)
        return context.compile_internal(builder, _clone_part, kind(kind), [value])

    if isinstance(kind, _CONTAINERS | types.Optional):
        return _where(builder, _is_present(context, builder, kind, value), value, convert)
    if isinstance(kind, types.BaseTuple):
        parts = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [_copy(context, builder, *part) for part in parts])
    context.nrt.incref(builder, kind, value)
    return value


def _copy_struct(context: BaseContext, builder: IRBuilder, kind: Struct, struct: object) -> Any:
    signature, create = structref.new._defn(context.typing_context, types.TypeRef(kind))
    copy = create(context, builder, signature, [context.get_dummy_value()])
    target, origin = Payload(context, builder, kind, copy), Payload(context, builder, kind, struct)
    for name, field in kind.field_dict.items():
        target[name] = _copy(context, builder, field, origin[name])
    for name, field in kind.field_dict.items():
        # A generator cannot be copied here, and sharing it would tie the copies together: count it as not set.
        if kind.checked and isinstance(unwrapped(field), types.NumPyRandomGeneratorType):
            absent = builder.not_(_is_present(context, builder, field, origin[name]))
            target[flag_of(name)] = builder.and_(absent, origin[flag_of(name)])
    return copy


def _clone_part(value: object) -> Any:
    return primitives.clone(value)


@intrinsic
def fill(_: object, kind: Struct, address: types.Type) -> tuple[Signature, Callable[..., object]]:
    """Set the fields of a new struct from the Python tuple at `address`."""

    def codegen(context: Any, builder: Any, _: object, args: Any) -> Any:
        api, fields = context.get_python_api(builder), Payload(context, builder, kind, args[0])
        fields.check_layout()
        given = builder.inttoptr(args[1], api.pyobj)
        for place, (name, field) in enumerate(kind.field_dict.items()):
            fields[name] = _from_python(context, builder, field, api.tuple_getitem(given, place))
        return context.get_dummy_value()

    return types.none(kind, address), codegen


@intrinsic
def spill(_: object, kind: Struct, address: types.Type) -> tuple[Signature, Callable[..., object]]:
    """Append a struct's fields to the Python list at `address`."""

    def codegen(context: Any, builder: Any, _: object, args: Any) -> Any:
        api, fields = context.get_python_api(builder), Payload(context, builder, kind, args[0])
        for name, field in kind.field_dict.items():
            value = _to_python(context, builder, field, fields[name])
            api.list_append(builder.inttoptr(args[1], api.pyobj), value)
            api.decref(value)
        return context.get_dummy_value()

    return types.none(kind, address), codegen


@intrinsic
def empty(_: object, reference: types.Type) -> tuple[Signature, Callable[..., object]]:
    """An empty list or dict of the given type, or a struct whose fields are not set."""
    kind = reference.instance_type

    def codegen(context: BaseContext, builder: object, _: object, args: Any) -> Any:
        if isinstance(kind, types.List):
            return imputils.impl_ret_new_ref(
                context, builder, kind, ListInstance.allocate(context, builder, kind, 0).value
            )
        if isinstance(kind, Struct):
            return context.compile_internal(builder, lambda own: structref.new(own), kind(reference), args)
        signature = kind(types.TypeRef(kind.key_type), types.TypeRef(kind.value_type))
        return context.compile_internal(
            builder, lambda key, value: dictobject.new_dict(key, value), signature, args * 2
        )

    return kind(reference), codegen


@intrinsic
def copied(_: object, kind: types.Type) -> tuple[Signature, Callable[..., object]]:
    return kind(kind), lambda context, builder, _, args: _copy(context, builder, kind, args[0])


@implements(primitives.clone)
def _clone(instance: object) -> Callable[..., object] | None:
    kind = instance

    def clone_list(instance: Any) -> Any:
        copy = empty(kind)
        for item in instance:
            copy.append(copied(item))
        return copy

    def clone_dict(instance: Any) -> Any:
        copy = empty(kind)
        for key, value in instance.items():
            copy[key] = copied(value)
        return copy

    if isinstance(kind, Struct | types.BaseTuple):
        return lambda instance: copied(instance)
    if isinstance(kind, types.Array):
        return lambda instance: instance.copy() if instance.size else instance
    return clone_list if isinstance(kind, types.List) else clone_dict
