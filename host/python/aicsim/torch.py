"""Operators, layers and whole modules on PyTorch's tensors. Only this module needs PyTorch."""

import contextlib
import copy
import json
import mmap
import os
import re
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from aicsim import _core
from aicsim.declarations import Operator
from aicsim.errors import InputError
from aicsim.jobs import Job, describe_operation, input_names, run
from aicsim.layers import Layer
from aicsim.results import Result, StrPath
from aicsim.tensors import Tensor

try:
    import torch
    from torch.utils import _pytree
except ImportError as error:
    raise ImportError("aicsim.torch needs PyTorch, which on Debian is python3-torch") from error

__all__ = ["Operation", "Simulation", "export", "simulate"]

_OPSET = 17  # triu needs 14, and LayerNorm stays one node from 17
_NARROW = (torch.float16, torch.bfloat16)


def _from_torch(tensor: Any) -> Any:
    if not isinstance(tensor, torch.Tensor):
        return tensor
    plain = tensor.detach().cpu()
    if plain.dtype == torch.bfloat16:
        return Tensor(plain.float().numpy(), "bfloat16")
    return plain.numpy()


def _outputs_of(result: Result) -> list[Any]:
    tensors = []
    for name, array in result.outputs.items():
        dtype = result.summary["outputs"][name]["dtype"]
        if not hasattr(torch, dtype):
            raise InputError(f"the output '{name}' is {dtype}, which this PyTorch lacks")
        tensors.append(torch.from_numpy(array.copy()).to(getattr(torch, dtype)))
    return tensors


class Operation:
    """An operator or a layer. The keywords are those of aicsim.run, such as `chip`.

    `result` is the last run, with its cycles and its report.
    """

    def __init__(self, name: str | Operator | Layer, **options: Any) -> None:
        self.name = describe_operation(name if isinstance(name, str)
                                       else name.register().name)["name"]
        self.result: Result | None = None
        self._options = options
        self._parameters: dict[str, Any] = {}

    def set_param(self, parameters: str | Mapping[str, Any]) -> None:
        """Replaces the attributes with a JSON object, as text or as a dict."""
        try:
            parsed = json.loads(parameters or "{}") if isinstance(parameters, str) else parameters
        except ValueError as error:
            raise InputError(f"{self.name}'s parameters are not JSON: {error}") from None
        if not isinstance(parsed, Mapping):
            raise InputError(f"{self.name}'s parameters must be an object, not {parsed!r}")
        self._parameters = copy.deepcopy(dict(parsed))

    def execute(self, tensors: Sequence[Any] | Mapping[str, Any]) -> list[Any]:
        """The inputs go in order, with None for an absent one, or by name. No gradient flows."""
        if not isinstance(tensors, Mapping):
            listed = [tensors] if isinstance(tensors, torch.Tensor) else list(tensors)
            tensors = dict(zip(input_names(self.name, len(listed)), listed))
        self.result = None
        self.result = run(self.name, {name: _from_torch(one) for name, one in tensors.items()},
                          attrs=self._parameters, **self._options)
        return _outputs_of(self.result)


class Simulation(Result):
    """A module's run. `returned` is what its forward() would have, or None if timing only."""

    def __init__(self, native: "_core.Run | _core.NetworkRun", has_records: bool) -> None:
        super().__init__(native, has_records)
        self.returned: Any = None


@contextlib.contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    modes = [(one, one.training) for one in module.modules()]
    try:
        module.eval()
        with torch.no_grad():
            yield
    finally:
        for one, training in modes:
            one.training = training


class _WithoutFastPaths(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Under any mode, attention avoids PyTorch's fused kernels, which cannot be exported."""

    def __torch_function__(self, function: Any, types: Any, args: Sequence[Any] = (),
                           kwargs: Mapping[str, Any] | None = None) -> Any:
        return function(*args, **(kwargs or {}))


def _numbered(stem: str, leaves: Sequence[Any]) -> dict[str, Any]:
    tensors = [leaf for leaf in leaves if torch.is_tensor(leaf)]
    return {f"{stem}{i}": tensor for i, tensor in enumerate(tensors)}


def _export(module: Any, inputs: Sequence[Any], file: StrPath) -> tuple[Job, Any]:
    """Also gives what the module returns, in the types that it was traced in."""
    if not isinstance(module, torch.nn.Module):
        raise TypeError(f"expected a torch.nn.Module, but this is a {type(module).__name__}")
    leaves, structure = _pytree.tree_flatten(tuple(inputs))
    held = [*module.parameters(), *module.buffers(), *filter(torch.is_tensor, leaves)]
    types = {tensor.dtype for tensor in held}
    # PyTorch computes little in 16 bits on a CPU, so it traces in 32 and the compiler narrows.
    if types.intersection(_NARROW) or any(tensor.device.type != "cpu" for tensor in held):
        module = copy.deepcopy(module).cpu()
        module = module.float() if types.intersection(_NARROW) else module
        leaves = [leaf.cpu().to(torch.float32 if leaf.dtype in _NARROW else leaf.dtype)
                  if torch.is_tensor(leaf) else leaf for leaf in leaves]
    tensors = _numbered("input", leaves)
    attends = any(isinstance(one, torch.nn.MultiheadAttention) for one in module.modules())

    class Flat(torch.nn.Module):  # type: ignore[misc]
        """With only tensors going in and out, and none of the caller's changed in place."""

        def __init__(self) -> None:
            super().__init__()
            self.model = module

        def call(self, given: Sequence[Any]) -> Any:
            fresh = (tensor.clone() for tensor in given)
            arguments = _pytree.tree_unflatten(
                [next(fresh) if torch.is_tensor(leaf) else leaf for leaf in leaves], structure)
            mode: Any = _WithoutFastPaths() if attends else contextlib.nullcontext()
            with mode:
                return self.model(*arguments)

        def forward(self, *given: Any) -> tuple[Any, ...]:
            return tuple(filter(torch.is_tensor, _pytree.tree_flatten(self.call(given))[0]))

    flat = Flat()
    with _evaluating(flat), warnings.catch_warnings():
        warnings.simplefilter("ignore", torch.jit.TracerWarning)  # it runs on just these inputs
        warnings.filterwarnings("ignore", "The shape inference of prim::Constant")
        returned = flat.call(list(tensors.values()))
        count = sum(map(torch.is_tensor, _pytree.tree_flatten(returned)[0]))
        if count == 0:
            raise InputError("the module returns no tensor, nor a tuple, list or dict of any")
        try:
            torch.onnx.export(flat, tuple(tensors.values()), os.fspath(file), opset_version=_OPSET,
                              input_names=list(tensors),
                              output_names=[f"output{i}" for i in range(count)])
        except RuntimeError as error:
            raise InputError(f"PyTorch cannot export the module to ONNX: {error}") from error
    # The exporter drops an input that nothing reads. A name in the file is field 1 and its length.
    with open(file, "rb") as stream, mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ) as saved:
        tensors = {name: tensor for name, tensor in tensors.items()
                   if saved.find(bytes([0x0A, len(name)]) + name.encode()) >= 0}
    job = Job({"model": file, **({"precision": "fp16"} if torch.float16 in types else {})},
              {name: _from_torch(tensor) for name, tensor in tensors.items()})
    return job, returned


def export(module: Any, *inputs: Any, file: StrPath) -> Job:
    """Saves the module, in eval mode, as an ONNX file. The Job runs it on these inputs."""
    return _export(module, inputs, file)[0]


def simulate(module: Any, *inputs: Any, compare: bool = False, check: bool = True,
             **options: Any) -> Simulation:
    """Runs `module(*inputs)` on the simulator, in eval mode. The keywords are aicsim.run's.

    With `compare`, the outputs must also match PyTorch's own, within `tolerance`.
    """
    with tempfile.TemporaryDirectory(prefix="aicsim-") as folder:
        name = re.sub(r"\W", "_", type(module).__name__)
        job, returned = _export(module, inputs, os.path.join(folder, f"{name}.onnx"))
        leaves, structure = _pytree.tree_flatten(returned)
        if compare:
            options["expect"] = {name: _from_torch(tensor)
                                 for name, tensor in _numbered("output", leaves).items()}
        result = run(job, check=False, **options)
    simulation = Simulation(result._run, result._has_records)
    if simulation.outputs:
        own = [tensor.dtype for tensor in (*module.parameters(), *inputs)
               if torch.is_tensor(tensor) and tensor.is_floating_point()]
        narrow = own[0] if own and own[0] in _NARROW else None
        outputs = (tensor.to(narrow) if narrow and tensor.is_floating_point() else tensor
                   for tensor in _outputs_of(simulation))
        simulation.returned = _pytree.tree_unflatten(
            [next(outputs) if torch.is_tensor(leaf) else leaf for leaf in leaves], structure)
    if check:
        simulation.check()
    return simulation
