"""Reads and changes a function in Numba's intermediate form, before its types are known."""

from collections.abc import Iterator
from types import FunctionType
from typing import Any

from numba.core import ir, ir_utils
from numba.core.compiler import StateDict
from numba.core.ir import Expr, Stmt, Var

from delayed_bandit_env.compilation.errors import CompileError, at

UNKNOWN: Any = object()


class Rewriter:
    def __init__(self, state: StateDict) -> None:
        self.blocks = state.func_ir.blocks
        self.arg_types = state.args
        self.function: FunctionType = state.func_id.func.original
        self.definitions = state.func_ir._definitions = ir_utils.build_definitions(self.blocks)
        self._homes = {id(statement): block for block in self.blocks.values() for statement in block.body}

    def statements(self) -> list[Any]:
        return [statement for block in self.blocks.values() for statement in block.body]

    def assignments(self, operation: str) -> Iterator[Any]:
        """Those of one kind of expression, such as "call"."""
        return (own for own in self.statements() if isinstance(own, ir.Assign) and is_a(own.value, operation))

    def definition(self, variable: Var) -> Any:
        """What the variable was set to, through any copies. None if that happens in several places."""
        for _ in self.definitions:
            if not isinstance(variable, ir.Var):
                return variable
            found = self.definitions.get(variable.name, [])
            variable = found[0] if len(found) == 1 else None
        return None

    def assignment_of(self, expression: Expr) -> Any:
        return next(own for own in self.statements() if isinstance(own, ir.Assign) and own.value is expression)

    def value_of(self, variable: Var) -> Any:
        """The object behind a constant, a global or a module's attribute; otherwise UNKNOWN."""
        definition = self.definition(variable)
        if isinstance(definition, ir.Const | ir.Global | ir.FreeVar):
            return definition.value
        if is_a(definition, "getattr") and isinstance(owner := self.value_of(definition.value), type(ir)):
            return getattr(owner, definition.attr, UNKNOWN)
        return UNKNOWN

    def insert(self, statement: Stmt, value: Any, *, target: Any = None, after: bool = False) -> Any:
        """Work out `value` just before or after `statement`, and return the variable that holds it."""
        block = self._homes[id(statement)]
        target = target or block.scope.redefine(ir_utils.mk_unique_var("$rewritten"), statement.loc)
        assignment = ir.Assign(value, target, statement.loc)
        place = next(index for index, own in enumerate(block.body) if own is statement)
        block.body.insert(place + after, assignment)
        self._homes[id(assignment)] = block
        self.definitions[target.name].append(value)
        return target

    def constant(self, statement: Stmt, value: object) -> Any:
        return self.insert(statement, ir.Global("rewritten", value, statement.loc))

    def call(self, statement: Stmt, function: object, *args: object) -> Any:
        """The expression that calls a plain object on variables."""
        return ir.Expr.call(self.constant(statement, function), list(args), (), statement.loc)

    def replace(self, assignment: Any, value: Any) -> None:
        found = self.definitions[assignment.target.name]
        found[:] = [value if own is assignment.value else own for own in found]
        assignment.value = value

    def forget(self, variable: Var) -> None:
        """Drop a global that is no longer used, and that Numba might be unable to type."""
        if (definition := self.definition(variable)) is not None:
            self.replace(self.assignment_of(definition), ir.Const(None, definition.loc))

    def refuse(self, statement: Stmt, fault: str) -> CompileError:
        return CompileError(at(statement.loc, fault))


def is_a(value: object, *operations: str) -> bool:
    return isinstance(value, ir.Expr) and value.op in operations
