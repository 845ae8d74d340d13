"""Makes machine code once for each entry point.

Numba optimises and assembles every function on the way, and again inside each of its callers. Leaving that to the
entry point more than halves the time to compile a large agent.
"""

from collections.abc import Iterator
from typing import Any

from numba.core import codegen, environment


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """As Numba does, but it also sets up an optimiser for each function that is only declared."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class Part(_Library):
    """A function that only compiled code calls. It is only tidied, until a `Whole` takes it in."""

    def finalize(self) -> None:
        self._finalized = True

    def alone(self) -> Any:
        """Its own code, without what that calls."""
        return super()._get_module_for_linking()

    def _get_module_for_linking(self) -> Any:
        """For Numba's own functions, which expect all that it calls to be inside."""
        return _with_callees(self.alone().clone(), self)


class Whole(_Library):
    """With all that it calls: an entry point, or a recursive function, which reaches itself by its address."""

    def finalize(self) -> None:
        _with_callees(self._final_module, self)
        self._linking_libraries.clear()
        super().finalize()

    def set_environments(self) -> None:
        """Numba does this for each function as it assembles it. Compiled code keeps its Python objects there."""
        for variable in self._final_module.global_variables:
            if (found := environment.lookup_environment(variable.name)) is not None:
                self.codegen.set_env(variable.name, found)


def _with_callees(module: Any, library: _Library) -> Any:
    *callees, _ = _callees_first(library, set())
    for callee in reversed(callees):  # the linker drops what nothing has called so far
        module.link_in(callee.alone() if isinstance(callee, Part) else callee._get_module_for_linking(), preserve=True)
    return module


def _callees_first(library: object, seen: set[Any]) -> Iterator[Any]:
    seen.add(library)
    for callee in library._linking_libraries if isinstance(library, _Library) else ():
        if callee not in seen:
            yield from _callees_first(callee, seen)
    yield library
