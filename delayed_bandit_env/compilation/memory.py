"""How compiled code reads and writes a struct's fields.

Numba's own way reloads a chain of pointers after every store, because it cannot tell LLVM that an array's
elements never overlap a field. Saying so takes a fifth off the run loop.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, imputils
from numba.core.typing import templates
from numba.experimental import structref
from numba.extending import infer_getattr, lower_getattr_generic, lower_setattr_generic, models

_HEADER = ir.LiteralStructType([cgutils.intp_t] * 6)  # NRT_MemInfo


def payload(context: Any, builder: Any, kind: Any, struct: Any) -> Any:
    """The fields of a struct. `structref.new` puts them straight after the header that counts references."""
    header = cgutils.create_struct_proxy(kind)(context, builder, value=struct).meminfo
    start = builder.gep(builder.bitcast(header, _HEADER.as_pointer()), [ir.IntType(32)(1)], inbounds=True)
    fields = kind.get_data_type()
    pointer = builder.bitcast(start, context.get_value_type(fields).as_pointer())
    return cgutils.create_struct_proxy(fields)(context, builder, ref=pointer)


def tag(access: Any, region: str) -> None:
    """Loads and stores with different tags never touch the same memory. Untagged ones may touch any."""
    module = access.module
    node = module.add_metadata([region, module.add_metadata(["delayed-bandit"]), ir.IntType(64)(0)])
    access.set_metadata("tbaa", module.add_metadata([node, node, ir.IntType(64)(0)]))


def define_fields(type_class: Any) -> None:
    structref.default_manager.register(type_class, models.StructRefModel)

    class Fields(templates.AttributeTemplate):  # type: ignore[misc]
        key = type_class

        def generic_resolve(self, kind: Any, name: str) -> Any:
            return kind.field_dict.get(name)

    infer_getattr(Fields)
    lower_getattr_generic(type_class)(_read)
    lower_setattr_generic(type_class)(_write)


def _read(context: Any, builder: Any, kind: Any, struct: Any, name: str) -> Any:
    value = builder.load(payload(context, builder, kind, struct)._get_ptr_by_name(name))
    tag(value, f"{kind}.{name}")
    return imputils.impl_ret_borrowed(context, builder, kind.field_dict[name], value)


def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    kind, given = signature.args
    field, place = kind.field_dict[name], payload(context, builder, kind, args[0])._get_ptr_by_name(name)
    value, old = context.cast(builder, args[1], given, field), builder.load(place)
    context.nrt.incref(builder, field, value)
    context.nrt.decref(builder, field, old)
    tag(builder.store(value, place), f"{kind}.{name}")
