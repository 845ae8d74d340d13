"""Emits checked code: it can be interrupted, says where it failed, and never stores a number that it must change."""

from functools import cached_property
from typing import Any

from llvmlite import ir as llvm
from llvmlite.ir import IRBuilder
from numba.core import analysis, callconv, cgutils, ir, types
from numba.core.ir import Expr, Stmt
from numba.core.typing import Signature

from delayed_bandit_env.compilation.checked import watch
from delayed_bandit_env.compilation.checked.arithmetic import ArithmeticLower
from delayed_bandit_env.compilation.classes import is_ours
from delayed_bandit_env.compilation.errors import CompileError, at
from delayed_bandit_env.compilation.kinds import Deque, Struct, loses, unwrapped

TURNS_A_HEARTBEAT = 2**14
MOST_DEPTH = 2000


class CheckedLower(ArithmeticLower):
    def pre_lower(self) -> None:
        super().pre_lower()
        self.turns = cgutils.alloca_once_value(self.builder, cgutils.intp_t(0))

    def pre_block(self, block: object) -> None:
        super().pre_block(block)
        if any(block is self.blocks[header] for header in self._loop_headers):
            builder = self.builder
            builder.store(turns := builder.add(builder.load(self.turns), cgutils.intp_t(1)), self.turns)
            due = cgutils.is_null(builder, builder.urem(turns, turns.type(TURNS_A_HEARTBEAT)))
            with cgutils.if_unlikely(builder, due):
                interrupted = self._call_python(builder, watch.heartbeat)
                with builder.if_then(interrupted):
                    self.call_conv.return_exc(builder)

    def lower_inst(self, statement: Stmt) -> None:
        self._refuse_lossy_store(statement)
        known = len(self.function.blocks)
        super().lower_inst(statement)
        if not is_ours(self.func_ir.func_id.func.original):
            for block in self.function.blocks[known:]:
                if isinstance(end := block.terminator, llvm.Ret) and end.return_value not in _SUCCESS:
                    builder = llvm.IRBuilder(block)
                    builder.position_before(end)
                    builder.call(self._passing, [cgutils.intp_t(self.loc.line)])

    def lower_getitem(
        self, result: object, expression: Expr, array: object, index: object, signature: Signature
    ) -> Any:
        self._check_mask(array, index)
        return super().lower_getitem(result, expression, array, index, signature)

    def lower_setitem(self, array: object, index: object, value: object, signature: Signature) -> Any:
        self._check_mask(array, index)
        return super().lower_setitem(array, index, value, signature)

    def _check_mask(self, array: Any, index: Any) -> None:
        kinds = [self.typeof(variable.name) for variable in (array, index)]
        if all(isinstance(kind, types.Array) and kind.ndim for kind in kinds) and kinds[1].dtype == types.boolean:
            arrays = (
                self.context.make_array(kind)(self.context, self.builder, self.loadvar(variable.name))
                for kind, variable in zip(kinds, (array, index), strict=True)
            )
            lengths = [self.builder.extract_value(own.shape, 0) for own in arrays]
            with cgutils.if_unlikely(self.builder, self.builder.icmp_signed("!=", *lengths)):
                self.call_conv.return_user_exc(self.builder, IndexError, ("the mask is not as long as the array",))

    def _lower_call_RecursiveCall(self, function: object, call: object, signature: Signature) -> Any:
        """Endless recursion would overflow the stack. The count is shared by threads, so it is only roughly a depth."""
        depth = cgutils.add_global_variable(self.module, cgutils.intp_t, self.module.get_unique_name("depth"))
        depth.linkage, depth.initializer = "internal", cgutils.intp_t(0)
        before = self.builder.atomic_rmw("add", depth, cgutils.intp_t(1), "monotonic")
        with cgutils.if_unlikely(self.builder, self.builder.icmp_signed(">", before, cgutils.intp_t(MOST_DEPTH))):
            self.builder.store(cgutils.intp_t(0), depth)
            self.call_conv.return_user_exc(self.builder, RecursionError, ("maximum recursion depth exceeded",))
        result = super()._lower_call_RecursiveCall(function, call, signature)
        self.builder.atomic_rmw("sub", depth, cgutils.intp_t(1), "monotonic")
        return result

    @cached_property
    def _loop_headers(self) -> list[int]:
        return list(analysis.compute_cfg_from_blocks(self.blocks).loops())

    @cached_property
    def _passing(self) -> Any:
        """A function of a line's number, so that each way out costs one instruction."""
        signature = llvm.FunctionType(llvm.VoidType(), [cgutils.intp_t])
        function = llvm.Function(self.module, signature, self.module.get_unique_name("passing"))
        function.linkage = "internal"
        function.attributes.add("noinline")
        function.attributes.add("cold")
        builder = llvm.IRBuilder(function.append_basic_block())
        self._call_python(builder, watch.passing, self.loc.filename, function.args[0])
        builder.ret_void()
        return function

    def _call_python(self, builder: IRBuilder, function: object, filename: str = "", line: object = None) -> Any:
        """Whether the call raised. It is skipped if Python has an error in hand already."""
        api, raised = self.context.get_python_api(builder), cgutils.alloca_once_value(builder, cgutils.false_bit)
        lock = api.gil_ensure()
        with builder.if_then(cgutils.is_null(builder, api.err_occurred())):
            objects = [api.unserialize(api.serialize_object(function))]
            if line is not None:
                objects += [api.unserialize(api.serialize_object(filename)), api.long_from_ssize_t(line)]
            result = api.call_function_objargs(objects[0], objects[1:])
            builder.store(cgutils.is_null(builder, result), raised)
            for held in [*objects, result]:
                api.decref(held)
        api.gil_release(lock)
        return builder.load(raised)

    def _refuse_lossy_store(self, statement: Stmt) -> None:
        """Python keeps 0.5 where it is put, whatever the annotation says. Numba would cut it to 0."""
        if isinstance(statement, ir.SetAttr | ir.SetItem | ir.StaticSetItem):
            owner, value = unwrapped(self.typeof(statement.target.name)), statement.value
        elif isinstance(statement, ir.Assign) and getattr(statement.value, "op", "") == "call":
            method, args = self.typeof(statement.value.func.name), statement.value.args
            stores = isinstance(method, types.BoundFunction) and any(
                word in str(method.typing_key) for word in _STORING
            )
            if not (stores and args):
                return
            owner, value = method.this, args[-1]
        else:
            return
        if isinstance(statement, ir.SetAttr) and isinstance(owner, Struct):
            kept, what = owner.field_dict.get(statement.attr), f"the field {statement.attr!r}"
        elif isinstance(owner, types.List | Deque | types.DictType):
            kept, what = owner.value_type if isinstance(owner, types.DictType) else owner.dtype, "this container"
        else:
            return
        mend = (
            "Annotate it to hold that" if isinstance(owner, Struct) else "Start it so, as in [0.0] * n, or annotate it"
        )
        if loses(given := types.unliteral(self.typeof(value.name)), kept):
            raise CompileError(at(self.loc, f"{what} holds {kept}, and is given {given}. {mend}"))


_SUCCESS = (callconv.RETCODE_OK, callconv.RETCODE_NONE)
_STORING = ("append", "insert", "setdefault")
