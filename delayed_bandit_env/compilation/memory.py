"""How compiled code reads and writes a struct's fields: in place, where Numba's own way follows a pointer."""

from typing import Any

import numba
from llvmlite import ir
from llvmlite.ir import IRBuilder
from numba.core import cgutils, imputils, types
from numba.core.base import BaseContext
from numba.core.typing import Signature, templates
from numba.experimental import structref
from numba.extending import infer_getattr, lower_getattr_generic, lower_setattr_generic, models

from delayed_bandit_env.compilation.errors import OR_INTERPRET, UNKNOWN_LAYOUT, CompileError
from delayed_bandit_env.compilation.kinds import Struct, flag_of, unwrapped

_HEADER = ir.LiteralStructType([cgutils.intp_t] * 6)  # NRT_MemInfo


class Payload:
    """The fields of a struct, by name. `structref.new` puts them straight after the header that counts references."""

    def __init__(self, context: BaseContext, builder: IRBuilder, kind: Struct, struct: object) -> None:
        header = cgutils.create_struct_proxy(kind)(context, builder, value=struct).meminfo
        start = builder.gep(builder.bitcast(header, _HEADER.as_pointer()), [ir.IntType(32)(1)], inbounds=True)
        fields = kind.get_data_type()
        pointer = builder.bitcast(start, context.get_value_type(fields).as_pointer())
        self.context, self.builder, self.header, self.start = context, builder, header, start
        self.place = cgutils.create_struct_proxy(fields)(context, builder, ref=pointer)._get_ptr_by_name

    def check_layout(self) -> None:
        """Raise, before anything is written, if Numba has put the fields elsewhere."""
        builder, found = self.builder, self.context.nrt.meminfo_data(self.builder, self.header)
        with cgutils.if_unlikely(builder, builder.icmp_unsigned("!=", builder.bitcast(self.start, found.type), found)):
            self.context.call_conv.return_user_exc(builder, RuntimeError, (UNKNOWN_LAYOUT.format("Numba", "a struct"),))

    def __getitem__(self, name: str) -> Any:
        return self.builder.load(self.place(name))

    def __setitem__(self, name: str, value: object) -> None:
        self.builder.store(value, self.place(name))


def define_fields(type_class: object) -> None:
    structref.default_manager.register(type_class, models.StructRefModel)

    class Fields(templates.AttributeTemplate):  # type: ignore[misc]
        key = type_class

        def generic_resolve(self, kind: Struct, name: str) -> Any:
            if name in kind.field_dict or name not in kind.constants:
                return kind.field_dict.get(name)
            return _constant_type(kind.constants[name])

    infer_getattr(Fields)
    lower_getattr_generic(type_class)(_read)
    lower_setattr_generic(type_class)(_write)


def _constant_type(value: object) -> Any:
    kind = numba.typeof(value)
    return kind.copy(readonly=True) if isinstance(kind, types.Array) else kind


def _read(context: BaseContext, builder: IRBuilder, kind: Struct, struct: object, name: str) -> Any:
    if name not in kind.field_dict:
        constant = kind.constants[name]
        if callable(constant):
            return context.get_dummy_value()
        return context.get_constant_generic(builder, _constant_type(constant), constant)
    fields = Payload(context, builder, kind, struct)
    if kind.checked:
        with cgutils.if_unlikely(builder, builder.not_(fields[flag_of(name)])):
            context.call_conv.return_user_exc(builder, *_unset(kind, name))
    return imputils.impl_ret_borrowed(context, builder, kind.field_dict[name], fields[name])


def _unset(kind: Struct, name: str) -> tuple[type, tuple[str]]:
    owner = kind.source.__name__
    if isinstance(unwrapped(kind.field_dict[name]), types.NumPyRandomGeneratorType):
        mend = f"Set `self.{name} = rng` in reset, {OR_INTERPRET}"
        return CompileError, (f"{owner}.{name} is not the run's generator, and compiled code has no other. {mend}",)
    return AttributeError, (f"{owner!r} object has no attribute {name!r}",)


def _write(context: Any, builder: Any, signature: Signature, args: Any, name: str) -> None:
    kind, given = signature.args
    fields, field = Payload(context, builder, kind, args[0]), kind.field_dict[name]
    place = fields.place(name)
    value, old = context.cast(builder, args[1], given, field), builder.load(place)
    context.nrt.incref(builder, field, value)
    context.nrt.decref(builder, field, old)
    builder.store(value, place)
    if kind.checked:
        fields[flag_of(name)] = cgutils.true_bit
