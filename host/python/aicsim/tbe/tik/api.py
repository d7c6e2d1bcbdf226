"""The module `tik`."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import aicsim
from aicsim.tbe.arguments import (FLOWTABLE, Argument, Given, Kernel, Slot, as_declared, deliver,
                                  finish)
from aicsim.tbe.dtypes import bytes_of
from aicsim.tbe.errors import Missing, TbeError, name_generated_functions, unsupported, users_line
from aicsim.tbe.support import platform
from aicsim.tbe.tik import analysis, core, values
from aicsim.tbe.tik.program import Buffer, Statement, walk
from aicsim.tbe.tik.whole_tensors import WholeTensors
from aicsim.tbe.tik.writer import Writer


class Dprofile:
    """Describes the job's chip, whichever one it is asked for."""

    def __init__(self, ai_core_arch: Any = None, ai_core_version: Any = None,
                 ddk_version: Any = None) -> None:
        self.ai_core_arch = ai_core_arch or "v100"
        self.ai_core_version = ai_core_version or platform.get_product_version()

    def get_product_name(self) -> str:
        return platform.get_product_version()

    def get_aicore_num(self) -> Any:
        return platform.get_soc_spec("CORE_NUM")

    def get_unified_buffer_size(self) -> Any:
        return platform.get_soc_spec("UB_SIZE")

    def get_l1_buffer_size(self) -> Any:
        return platform.get_soc_spec("L1_SIZE")

    def get_l0a_buffer_size(self) -> Any:
        return platform.get_soc_spec("L0A_SIZE")

    def get_l0b_buffer_size(self) -> Any:
        return platform.get_soc_spec("L0B_SIZE")

    def get_l0c_buffer_size(self) -> Any:
        return platform.get_soc_spec("L0C_SIZE")


def _listed(tensors: Any) -> list[Any]:
    """Files write `(x)` for a list of one."""
    items = tensors if isinstance(tensors, (list, tuple)) else [tensors]
    return [item for item in items if item is not None]


def _slot(tensor: values.Tensor, updates: int | None = None, is_scattered: bool = False) -> Slot:
    extents = [values.known(extent) for extent in tensor.shape]
    shape = None if None in extents else tuple(extent or 0 for extent in extents)
    return Slot(tensor.name, tensor.dtype, shape, updates=updates, is_scattered=is_scattered)


class Tik(WholeTensors):
    def __init__(self, profiling: Any = None, disable_debug: bool = True,
                 err_msg_level: int = 0, block_size: int = 32) -> None:
        super().__init__()
        self.d_profiling = profiling or Dprofile()
        self.tikdb = _Debugger(self)
        self._kernel: Kernel | None = None
        self._flowtable: list[core.InputScalar] = []

    def __getattr__(self, name: str) -> Missing:
        if name.startswith("_"):
            raise AttributeError(name)
        return Missing(f"TIK's {name}")

    def get_available_buffer_size(self, buffer_scope: str) -> int:
        space = buffer_scope.removeprefix("local.")
        return self._program.target.bytes_in(space) - sum(
            buffer.size or 0 for statement in self._program.body if statement.verb == "tensor"
            for buffer in statement.buffers() if buffer.space == space)

    def BuildCCE(self, kernel_name: str, inputs: Sequence[Any], outputs: Sequence[Any],
                 output_files_path: Any = None, enable_l2: bool = False, config: Any = None,
                 flowtable: Sequence[Any] | None = None, evaluates: Any = None,
                 extend_params: Any = None) -> "Tik":
        listed = _listed(inputs) + _listed(flowtable)
        scalars = self._flowtable = [item for item in listed if isinstance(item, core.InputScalar)]
        sources = [item for item in listed if not isinstance(item, core.InputScalar)]
        results = _listed(outputs)
        core.require_tensors("BuildCCE", *sources, *results, space="GM")
        if scalars:
            sources.append(self.Tensor("int64", [len(scalars)], "global", FLOWTABLE))
        where = users_line()

        def write(given_inputs: list[Argument], given_outputs: list[Argument]) -> str:
            names = {tensor.buffer: given.name for tensor, given in
                     zip([*sources, *results], [*given_inputs, *given_outputs])}
            prologue: list[Statement] = []
            with self._program.writing(prologue):
                for index, scalar in enumerate(scalars):
                    table = sources[-1].reinterpret_cast_to(given_inputs[-1].dtype)
                    self._program.add("scalar", scalar.key, value=values.term_as(
                        self._program, table[index], scalar.dtype))
            for statement in prologue:
                statement.where = where
            return Writer(self._program, kernel_name, where).write(prologue, names)

        updated = self._updated_inputs(sources, results)
        scattered = analysis.scattered_globals(self._program.body)
        self._kernel = Kernel(str(kernel_name), [_slot(tensor) for tensor in sources],
                              [_slot(tensor, updated.get(tensor.buffer), tensor.buffer in scattered)
                               for tensor in results], write, True, where)
        deliver(self._kernel, self._program.target)
        return self

    def _updated_inputs(self, sources: list[values.Tensor],
                        results: list[values.Tensor]) -> dict[Buffer, int]:
        """For the outputs that are inputs too. An operator that updates an input often declares an
        output that it never touches, to which the framework gives the same address."""
        written = {buffer for statement in walk(self._program.body)
                   for buffer in statement.buffers(written=True)}
        updated = {tensor.buffer: index for index, tensor in enumerate(sources)
                   if any(tensor.buffer is result.buffer for result in results)}
        for result in results:
            alike = [index for index, tensor in enumerate(sources) if tensor.buffer in written
                     and tensor.dtype == result.dtype and index not in updated.values()]
            if alike and result.buffer not in written and result.buffer not in updated:
                updated[result.buffer] = alike[0]
        return updated

    def StartProfiling(self, feed_dict: Mapping[str, Any], simulatorlog_path: Any = None,
                       generate_html: bool = False, **options: Any) -> list[Any]:
        return self.tikdb.start_debug(feed_dict)


class _Debugger:
    """`tikdb`, whose run is an ordinary simulation."""

    def __init__(self, tik: Tik) -> None:
        self._tik = tik

    def debug_print(self, expr: str) -> None:
        where = users_line()
        warnings.warn_explicit("aicsim does not support tikdb.debug_print, and skips it",
                               UserWarning, where.file, where.number)

    def start_debug(self, feed_dict: Mapping[str, Any], interactive: bool = False,
                    desc_tensor: Any = None) -> list[Any]:
        kernel, target = self._tik._kernel, self._tik._program.target
        if kernel is None:
            raise TbeError("start_debug must come after BuildCCE")
        if interactive:
            where = users_line()
            warnings.warn_explicit("aicsim has no interactive debugger, and runs to the end",
                                   UserWarning, where.file, where.number)
        wanted = [slot.name for slot in kernel.inputs if slot.name != FLOWTABLE]
        for name in wanted + [scalar.name for scalar in self._tik._flowtable]:
            if name not in feed_dict:
                raise TbeError(f"feed_dict has no '{name}'")
        if any(slot.shape is None for slot in kernel.outputs):
            unsupported("start_debug for an output whose shape is known only when the kernel runs")
        feed = {**feed_dict, FLOWTABLE: np.array(
            [feed_dict[scalar.name] for scalar in self._tik._flowtable])}
        given = as_declared(kernel)
        arrays = {}
        for index, slot in enumerate(kernel.inputs):
            array = np.asarray(feed[slot.name])
            if slot.name != FLOWTABLE and array.itemsize != bytes_of(slot.dtype):
                raise TbeError(f"'{slot.name}' is {slot.dtype}, but feed_dict has {array.dtype}")
            name = given[index].argument.name
            given[index] = Given(Argument(name, array.dtype.name, array.shape), "input")
            arrays[name] = array
        built = finish(kernel, given, target)
        outputs = aicsim.run(built, arrays, chip=target.chip).outputs
        return [outputs[output.name] for output in built.outputs]


def _all(*conditions: Any) -> values.Expr:
    return core.joined("and", conditions)


def _any(*conditions: Any) -> values.Expr:
    return core.joined("or", conditions)


def negate(condition: Any) -> values.Expr:
    return values.combine("eq", core.truth(condition), 0)


for _part in Tik.__mro__:
    name_generated_functions(vars(_part))

EXPORTS = {"all": _all, "any": _any, "Tensor": values.Tensor, "Scalar": values.Scalar,
           "Expr": values.Expr, "InputScalar": core.InputScalar,
           **{name: value for name, value in vars(platform).items() if name.startswith("scope_")}}
