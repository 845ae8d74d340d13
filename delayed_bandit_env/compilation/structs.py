"""Gives each marked class a Numba type: its fields as a struct, and its own methods."""

import functools
import inspect
from collections.abc import Sequence
from typing import Any, TypeVar, get_args

from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import NativeValue, box, overload_attribute, overload_method, unbox

from delayed_bandit_env.compilation import classes
from delayed_bandit_env.compilation.checked.deques import Ring
from delayed_bandit_env.compilation.classes import annotations, function_of, is_ours, members, state_of
from delayed_bandit_env.compilation.errors import OR_INTERPRET, CompileError
from delayed_bandit_env.compilation.fields import FieldTyper, Untyped
from delayed_bandit_env.compilation.functions import helper, options, translate
from delayed_bandit_env.compilation.kinds import INIT, STRUCTS, Deque, Struct, flag_of, within
from delayed_bandit_env.compilation.memory import define_fields
from delayed_bandit_env.compilation.primitives import FOR_CHECKS
from delayed_bandit_env.compilation.sources import digest, names_reached

Fields = list[tuple[str, Any]]

_HANDLE = types.MemInfoPointer(types.voidptr)


class Typed:
    """An object whose type is settled. It can stand in a field of an object that is being compiled."""

    kind: Struct


def struct_of(instance: object, later: Sequence[object] = (), checked: bool = False) -> Struct:
    """`later` has copies of the instance that have played, and so show what its fields come to hold.

    A user's class is always checked, and so is everything that it inherits or holds.
    """
    with global_compiler_lock:
        return _struct_of(type(instance), [instance, *later], checked, ())


def _struct_of(cls: type, instances: list[Any], checked: bool, holders: tuple[type, ...]) -> Struct:
    if issubclass(cls, Typed):
        return instances[0].kind  # type: ignore[no-any-return]
    if holders.count(cls) > 3:
        raise CompileError(f"{cls.__name__} holds itself. Keep such objects in a list instead, {OR_INTERPRET}")
    checked = checked or not (_is_engine(cls) or is_ours(cls))
    typer = FieldTyper(
        lambda held, seen: _struct_of(held, seen, checked, (*holders, cls)),
        lambda item: _define(Ring, Ring.fields(item), True),
    )
    return _define(cls, _field_types(cls, instances, typer, checked), checked)


def _field_types(cls: type, instances: list[Any], typer: FieldTyper, checked: bool) -> Fields:
    states = [state_of(instance) for instance in instances]
    hints = annotations(cls) | {name: Any for state in states for name in state if name not in annotations(cls)}
    shared: dict[Any, Any] = {}  # what each type variable stands for
    fields = []
    for name, hint in hints.items():
        if FOR_CHECKS in get_args(hint) and not checked:
            continue
        seen = [state[name] if name in state else default_of(cls, name) for state in states]
        seen = [value for value in seen if value is not UNSET]
        try:
            if isinstance(hint, TypeVar):  # a list of the same variable, as of ABBD's machines, has more examples
                lists = [
                    state.get(other, []) for other in hints if get_args(hints[other]) == (hint,) for state in states
                ]
                kind = shared[hint] = shared.get(hint) or typer(Any, seen + [item for own in lists for item in own[:3]])
            elif get_args(hint)[:1] and get_args(hint)[0] in shared:
                kind = types.List(shared[get_args(hint)[0]])
            elif seen and isinstance(seen[0], str) and is_ours(cls):
                kind = types.literal(seen[0])  # a constant, so that it can name an attribute
            else:
                kind = typer(hint, seen)
        except Untyped as error:
            raise CompileError(f"cannot compile the field {cls.__name__}.{name}: {error}, {OR_INTERPRET}") from None
        fields.append((name, kind))
    return fields


UNSET: Any = object()


def default_of(cls: type, field: str) -> Any:
    """What an instance that has not set the field reads from its class."""
    value = getattr(cls, field, UNSET)
    return UNSET if inspect.ismemberdescriptor(value) else value


def _is_engine(cls: type) -> bool:
    """An agent's code is read again at each use, in case it was patched. The run loop's is read once."""
    return cls.__module__.startswith(tuple(f"{classes.PACKAGE}.{part}." for part in ("game", "envs", "evaluation")))


def _code_digest(cls: type) -> str:
    return digest(cls.__module__, " ".join(named := _members(cls) | classes.constants(cls)), [*named.values()])


_engine_digest = functools.cache(_code_digest)


def _members(cls: type) -> dict[str, Any]:
    """Compiled code can also create a user's objects."""
    return members(cls) | ({} if is_ours(cls) and cls is not Ring else {INIT: classes.initialiser(cls)})


def code_behind(kind: Struct, method: str) -> list[object]:
    """All that one method's machine code depends on. So an edit of `act` does not compile `reset` again."""
    if is_ours(kind.source):
        return [str(kind), method]
    own, constants = _members(kind.source), classes.constants(kind.source)
    everything = [[*_members(part.source).values()] for part in within(kind) if isinstance(part, Struct)]
    named = names_reached(everything)
    present = sorted(own)  # for hasattr
    if "getattr" not in named:
        own = {name: member for name, member in own.items() if name in named | {method} or not _is_plain_name(name)}
    return [kind.layout, method, present, [*constants.items()], [*own.items()]]


def _is_plain_name(name: str) -> bool:
    """Operators and what `super()` reaches are called without being named."""
    return name.isidentifier() and not name.startswith("__")


def _define(cls: type, fields: Fields, checked: bool) -> Struct:
    code = _engine_digest(cls) if _is_engine(cls) else _code_digest(cls)
    layout = digest(cls.__module__, cls.__name__, checked, " ".join(f"{name}: {kind}" for name, kind in fields))
    key = digest(code, layout)
    name = f"{cls.__name__}_{key}"
    if name not in STRUCTS:
        classes.refuse_attribute_hooks(cls)
        constants = dict(classes.constants(cls))
        base = Deque if cls is Ring else Struct
        type_class = type(name, (base,), {"source": cls, "checked": checked, "layout": layout, "constants": constants})
        define_fields(type_class)
        for method, member in _members(cls).items():
            if isinstance(member, staticmethod):
                constants[method] = helper(function_of(member), checked)
            else:
                _add_member(type_class, method, member, key, checked)
        STRUCTS[name] = type_class(fields + [(flag_of(field), types.boolean) for field, _ in fields if checked])
        STRUCTS[name].name = name
    return STRUCTS[name]


def _add_member(type_class: type, name: str, member: object, key: str, checked: bool) -> None:
    """A class method gets the instance for its class: through either, it finds the same constants."""
    function = function_of(member)
    overload = overload_attribute if isinstance(member, property) else overload_method
    translated = translate(function, digest(key, name), checked)

    def implementation(*_: object, **__: object) -> Any:
        return translated

    implementation.__signature__ = inspect.signature(translated)  # type: ignore[attr-defined]
    overload(type_class, name, strict=False, jit_options=options(function, checked))(implementation)


# Python holds a compiled object by its bare memory handle, which is the cheapest thing to pass back in.
def _box(kind: Struct, value: Any, c: Any) -> Any:
    return c.box(_HANDLE, cgutils.create_struct_proxy(kind)(c.context, c.builder, value=value).meminfo)


def _unbox(kind: Struct, handle: Any, c: Any) -> Any:
    struct = cgutils.create_struct_proxy(kind)(c.context, c.builder)
    struct.meminfo = c.unbox(_HANDLE, handle).value
    return NativeValue(struct._getvalue())


box(Struct)(_box)
unbox(Struct)(_unbox)
