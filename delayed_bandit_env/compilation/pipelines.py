"""The compiler pipelines: for the marks `@hot` and `@cold`, and for checked code."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import compiler, compiler_machinery, lowering, typed_passes, types, untyped_passes
from numba.core.compiler import StateDict
from numba.core.ir import Expr
from numba.core.typing import Signature

from delayed_bandit_env.compilation.checked import natural
from delayed_bandit_env.compilation.checked.guards import guard_iteration, guard_overlap, guard_sorts
from delayed_bandit_env.compilation.checked.lowering import CheckedLower
from delayed_bandit_env.compilation.checked.screening import screened
from delayed_bandit_env.compilation.checked.unbound import guard_unbound
from delayed_bandit_env.compilation.failures import noting_failure
from delayed_bandit_env.compilation.inheritance import resolve_super
from delayed_bandit_env.compilation.libraries import Part, Whole
from delayed_bandit_env.compilation.rewriting import Rewriter


class _HotLower(lowering.Lower):  # type: ignore[misc]
    """Leaves out reference counting and negative indices, which together cost more than most agents."""

    def lower_getitem(
        self, result: object, expression: Expr, value: object, index: object, signature: Signature
    ) -> Any:
        return super().lower_getitem(result, expression, value, index, _with_unsigned_index(signature))

    def lower_setitem(self, target: object, index: object, value: object, signature: Signature) -> Any:
        return super().lower_setitem(target, index, value, _with_unsigned_index(signature))

    def post_lower(self) -> None:
        for block in self.function.blocks:
            block.instructions = [step for step in block.instructions if not _counts_references(step)]
        super().post_lower()


def _with_unsigned_index(signature: Signature) -> Any:
    container, index, *rest = signature.args
    if not isinstance(container, types.Array):
        return signature
    unsigned = types.UniTuple(types.uintp, len(index)) if isinstance(index, types.BaseTuple) else types.uintp
    return signature.replace(args=(container, unsigned, *rest))


def _counts_references(instruction: object) -> bool:
    return isinstance(instruction, ir.CallInstr) and instruction.callee.name in ("NRT_incref", "NRT_decref")


class _ColdLower(lowering.Lower):  # type: ignore[misc]
    def post_lower(self) -> None:
        self.function.attributes.add("noinline")
        super().post_lower()


def _lowering(lower: type) -> type:
    @compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
    class Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
        _name = f"lowering by {lower.__name__}"
        lowering_class = lower

        def run_pass(self, state: StateDict) -> bool:
            stands_alone = hasattr(state.func_id.func, "stands_alone")
            state.library = (Whole if stands_alone else Part)(state.targetctx.codegen(), state.func_id.func_qualname)
            state.library.enable_object_caching()
            state.flags.no_compile = not stands_alone
            super().run_pass(state)
            if stands_alone:
                state.library.set_environments()
            else:  # Numba files a function under its entry point, for which any unique built-in will do
                state.cr = state.cr._replace(cfunc=object().__sizeof__)
                state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [state.library])
            return True

    return Lowering


def _rewriting(name: str, *rewrites: Callable[[Rewriter], None]) -> type:
    def run_pass(self: object, state: StateDict) -> bool:
        for rewrite in rewrites:
            rewrite(Rewriter(state))
        return True

    def initialise(self: object) -> None:
        compiler_machinery.FunctionPass.__init__(self)

    members = {"_name": name, "run_pass": run_pass, "__init__": initialise}
    register = compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
    return register(type(name, (compiler_machinery.FunctionPass,), members))  # type: ignore[no-any-return]


_SUPER = _rewriting("resolve_super", resolve_super)
_NATURAL = _rewriting(
    "natural_python", resolve_super, *natural.REWRITES, guard_sorts, guard_iteration, guard_overlap, guard_unbound
)


def _compiler_with(lower: type, rewriting_pass: type = _SUPER) -> type:
    lowering_pass = _lowering(lower)

    class Compiler(compiler.CompilerBase):  # type: ignore[misc]
        def define_pipelines(self) -> list[Any]:
            pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            pipeline.passes = [
                (lowering_pass if step is typed_passes.NativeLowering else step, about)
                for step, about in pipeline.passes
            ]
            pipeline.add_pass_after(rewriting_pass, untyped_passes.InlineClosureLikes)
            pipeline.finalize()
            return [pipeline]

        def compile_extra(self, function: Any) -> Any:
            with noting_failure(function.original), screened(function.original):
                return super().compile_extra(function)

    return Compiler


OPTIONS: dict[str, dict[str, Any]] = {
    "hot": {"forceinline": True, "pipeline_class": _compiler_with(_HotLower)},
    "cold": {"forceinline": False, "pipeline_class": _compiler_with(_ColdLower)},
    "": {"boundscheck": True, "pipeline_class": _compiler_with(lowering.Lower)},
    "checked": {
        "boundscheck": True,
        "forceinline": False,
        "pipeline_class": _compiler_with(CheckedLower, _NATURAL),
    },
}
