"""Reading a variable that was never assigned is an error in Python. Numba would read 0."""

from collections.abc import Callable
from typing import Any

from numba.core import analysis, cgutils, ir, types
from numba.core.base import BaseContext
from numba.core.ir import Stmt
from numba.core.typing import Signature

from delayed_bandit_env.compilation.intrinsics import intrinsic
from delayed_bandit_env.compilation.rewriting import Rewriter


@intrinsic
def _require(_: object, assigned: types.Type) -> tuple[Signature, Callable[..., object]]:
    def codegen(context: BaseContext, builder: Any, _: object, args: Any) -> Any:
        with cgutils.if_unlikely(builder, builder.not_(args[0])):
            context.call_conv.return_user_exc(builder, UnboundLocalError, ("a variable is read before it is assigned",))
        return context.get_dummy_value()

    return types.none(types.boolean), codegen


def guard_unbound(code: Rewriter) -> None:
    """Each variable that some path leaves unassigned gets a flag, which every read of it checks."""
    first, statements = code.blocks[min(code.blocks)], code.statements()
    for name in sorted(name for name in _read_before_assigned(code.blocks) if "$" not in name):
        flag = code.insert(first.body[0], ir.Const(False, first.loc))
        for statement in statements:
            if name in _read_by(statement):
                code.insert(statement, code.call(statement, _require, flag))
            if isinstance(statement, ir.Assign) and statement.target.name == name:
                code.insert(statement, ir.Const(True, statement.loc), target=flag, after=True)


def _read_before_assigned(blocks: dict[int, Any]) -> set[str]:
    """The variables that are live on entry."""
    uses, graph = analysis.compute_use_defs(blocks), analysis.compute_cfg_from_blocks(blocks)
    live = {label: set(names) for label, names in uses.usemap.items()}
    count = 0
    while count < (count := sum(map(len, live.values()))):
        for label in blocks:
            for following, _ in graph.successors(label):
                live[label] |= live[following] - uses.defmap[label]
    return live[min(blocks)]


def _read_by(statement: Stmt) -> set[str]:
    if not isinstance(statement, ir.Assign):
        return {variable.name for variable in statement.list_vars()}
    if isinstance(statement.value, ir.Var):  # a comprehension saves its variable's old value, assigned or not
        return (
            set() if statement.target.is_temp and "fast_and_clear" in statement.target.name else {statement.value.name}
        )
    return (
        {variable.name for variable in statement.value.list_vars()} if isinstance(statement.value, ir.Expr) else set()
    )
