"""`super()` in compiled code: `super().name` becomes the attribute of `self` that `classes.after` names."""

from typing import Any

from numba.core import byteflow, interpreter, ir

from delayed_bandit_env.compilation.classes import after
from delayed_bandit_env.compilation.rewriting import Rewriter, is_a


def resolve_super(code: Rewriter) -> None:
    function = code.function
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    if "__class__" not in cells:
        return
    owner = cells["__class__"].cell_contents
    instance = next(own.target for own in code.statements() if isinstance(getattr(own, "value", None), ir.Arg))
    for lookup in code.assignments("getattr"):
        call = code.definition(lookup.value.value)
        if is_a(call, "call") and code.value_of(call.func) is super:
            named = getattr(code.value_of(call.args[0]), "__class_itself__", owner) if call.args else owner
            if named is not owner or lookup.value.attr == "__init__":
                raise code.refuse(lookup, "this form of super cannot be compiled. Write `Base.method(self, ...)`")
            code.replace(lookup, ir.Expr.getattr(instance, after(owner, lookup.value.attr), lookup.loc))
    for call in code.assignments("call"):
        if code.value_of(call.value.func) is super:
            code.forget(call.value.func)
            code.replace(call, ir.Const(None, call.loc))


# From Python 3.12, `super().name` is one instruction, which Numba does not know. Read it as a call and a lookup.
def _trace_super(runner: Any, state: Any, instruction: Any) -> None:
    instance, owner, function = state.pop(), state.pop(), state.pop()
    proxy = state.make_temp()
    state.push(proxy)
    runner.op_LOAD_ATTR(state, instruction)
    state.instructions[-1][1]["call"] = [function, owner, instance]


def _read_super(reader: Any, instruction: Any, item: str, res: str, call: list[str]) -> None:
    function, *args = map(reader.get, call)
    reader.store(ir.Expr.call(function, args, (), reader.loc), item)
    reader.store(ir.Expr.getattr(reader.get(item), reader.code_names[instruction.arg >> 2], reader.loc), res)


byteflow.TraceRunner.op_LOAD_SUPER_ATTR = _trace_super
interpreter.Interpreter.op_LOAD_SUPER_ATTR = _read_super
