"""Run a network as fast as this machine allows: OpenVINO on the CPU, PyTorch on a GPU."""

import functools
import os
import platform
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xxhash
from numpy.typing import NDArray
from safetensors.numpy import load

from wildsift.errors import ModelError
from wildsift.extras import TRAIN
from wildsift.models import cache
from wildsift.models.batching import Engine, in_full_batches, joining
from wildsift.models.device import device
from wildsift.models.quantising import quantise
from wildsift.models.weightless import Weightless
from wildsift.parallel import core_count
from wildsift.records import Floats
from wildsift.versions import version_key

if TYPE_CHECKING:
    import torch


EIGHT_BITS = "int8"
"""For a processor with no 16-bit floats, and only for a network that ships with its ranges."""
_X86 = ("x86_64", "amd64")

# OpenVINO's bindings set up static tables on first use, and deadlock if two threads do so at once.
_FIRST_CALL = threading.Lock()
# cuDNN plans every convolution anew for each thread, and Apple's backend is not safe in several.
_GPU_THREAD = ThreadPoolExecutor(1)


@dataclass(frozen=True)
class Recipe:
    """How to make a network when it is not in the compile cache.

    `key` must change whenever the network's output would. `source` builds a PyTorch module that
    returns a tensor or a tuple of them, or is a file that OpenVINO reads (ONNX, TFLite, frozen
    TensorFlow). `input_shape` is that of one item of a batch, with -1 for a side that varies.
    `proven_precision` has been shown to leave this network's results on real cameras as they are.
    A `light` network takes a GPU only on request: it gains little there, and starts seconds later.
    A `weightless` graph, if it is shipped, makes the same network on a CPU without PyTorch.
    """

    key: str
    source: "Callable[[], torch.nn.Module] | Path"
    input_shape: tuple[int, ...]
    input_dtype: str = "uint8"
    proven_precision: str | None = None
    light: bool = False
    weightless: Weightless | None = None


@dataclass(frozen=True)
class Parity:
    """What lower precision must show on the user's own frames before it is used."""

    min_frames: int = 16  # fewer says little about a season
    # In bfloat16, ResNets stay under this and keep their average precision to 0.003. MobileNets
    # reach three times as much, and lose up to 0.009.
    max_relative_error: float = 0.05

    def holds(self, full: Sequence[Floats], lower: Sequence[Floats]) -> bool:
        """Whether every output of every frame is close to its full-precision value."""
        return all(
            np.linalg.norm(ours - exact) <= self.max_relative_error * np.linalg.norm(exact)
            for outputs in zip(full, lower, strict=True)
            for exact, ours in zip(*outputs, strict=True)
        )


def load_engine(recipe: Recipe, real_inputs: Callable[[], NDArray[Any]] | None = None) -> Engine:
    """An engine for `recipe`, which on a CPU imports PyTorch only to convert a new network.

    It runs in full precision, unless the hardware has a faster one that is proven, or that passes
    `Parity` on the batch from `real_inputs`. That check is made once for each network and machine.
    """
    on_cpu = isinstance(recipe.source, Path) or device(light=recipe.light) == "cpu"
    backend = _Cpu(recipe) if on_cpu else _Gpu(recipe)
    if backend.lower_precision is None or os.environ.get("WILDSIFT_FULL_PRECISION"):
        return backend.engine("f32")
    if backend.lower_precision in (recipe.proven_precision, EIGHT_BITS):
        return backend.engine(backend.lower_precision)
    if real_inputs is None:
        return backend.engine("f32")
    key, version = f"parity {backend.key}", version_key(parity=Parity(), runtime=backend.runtime)
    if chosen := cache.fetch(key, version):
        return backend.engine(chosen.decode())
    full, batch, parity = backend.engine("f32"), real_inputs(), Parity()
    if len(batch) < parity.min_frames:
        return full
    lower = backend.engine(backend.lower_precision)
    holds = parity.holds(full(batch), lower(batch))
    cache.store(key, (backend.lower_precision if holds else "f32").encode(), version)
    return lower if holds else full


@functools.cache
def _core() -> Any:
    import openvino

    return openvino.Core()


def _imported(blob: memoryview | None, config: dict[str, Any]) -> Any:
    """The network that was compiled into `blob`, or None if there is none for this processor."""
    import openvino

    if blob is None:
        return None
    tensor = openvino.Tensor(np.frombuffer(blob, np.uint8), shared_memory=True)
    try:
        compiled = _core().import_model(tensor, "CPU", config)
    except RuntimeError:  # made by another kind of processor with the same name
        return None
    compiled.blob = blob  # it reads its weights from there, and does not keep it alive itself
    return compiled


class _Cpu:
    """One single-threaded OpenVINO stream for each core, fed one item at a time."""

    def __init__(self, recipe: Recipe) -> None:
        import openvino

        self.recipe = recipe
        processor = _core().get_property("CPU", "FULL_DEVICE_NAME")
        # OpenVINO obeys oneDNN's cap on instructions, but lists what the processor could do.
        cap = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA")
        has = [cap] if cap else _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self.key = f"{recipe.key} {recipe.input_shape} {processor} {has}"
        self.runtime: str = openvino.__version__
        self.lower_precision = "bf16" if "BF16" in has else "f16" if "FP16" in has else None
        is_x86 = platform.machine().lower() in _X86
        self._ranges = recipe.weightless.ranges() if recipe.weightless else None
        if self._ranges and is_x86 and not self.lower_precision:
            self.lower_precision = EIGHT_BITS
            self.key += f" {xxhash.xxh3_64_hexdigest(self._ranges)}"

    def engine(self, precision: str) -> Engine:
        config = {
            "INFERENCE_PRECISION_HINT": "f32" if precision == EIGHT_BITS else precision,
            "PERFORMANCE_HINT": "THROUGHPUT",
            "NUM_STREAMS": core_count(),
            "INFERENCE_NUM_THREADS": core_count(),
            "ENABLE_CPU_PINNING": False,
        }
        if isinstance(self.recipe.source, Path):
            config["LP_TRANSFORMS_MODE"] = False  # AVX2's int8 kernels saturate on quantised files
        key = f"{self.key} {precision}"
        compiled = _imported(cache.mapped(key, self.runtime), config)
        if compiled is None:
            graph = self._graph
            if precision == EIGHT_BITS and self._ranges:
                graph = graph.clone()
                quantise(graph, load(self._ranges))
            compiled = _core().compile_model(graph, "CPU", config)
            cache.store(key, compiled.export_model().getbuffer(), self.runtime)
        local, dtype, used = threading.local(), self.recipe.input_dtype, threading.Event()

        def run(batch: NDArray[Any]) -> tuple[Floats, ...]:
            if used.is_set():
                return infer(batch)
            with _FIRST_CALL:
                outputs = infer(batch)
            used.set()
            return outputs

        def infer(batch: NDArray[Any]) -> tuple[Floats, ...]:
            if not hasattr(local, "request"):
                local.request = compiled.create_infer_request()
            items = np.ascontiguousarray(batch, dtype)[:, None]
            outputs = [local.request.infer(item, share_inputs=True).to_tuple() for item in items]
            return tuple(np.concatenate(output) for output in zip(*outputs, strict=True))

        return run

    @functools.cached_property
    def _graph(self) -> Any:
        source, shape = self.recipe.source, [1, *self.recipe.input_shape]
        if isinstance(source, Path):
            try:
                graph = _core().read_model(source)
                graph.reshape(shape)
            except RuntimeError as error:
                raise ModelError(
                    f"{source} is not a network with one input of shape {shape}; "
                    "give an ONNX, TFLite or frozen TensorFlow file."
                ) from error
            return graph
        if (weightless := self.recipe.weightless) and weightless.is_shipped:
            return weightless.filled(_core(), shape)
        TRAIN.require("A model with another than the default backbone")
        from wildsift.models.conversion import convert

        return convert(source(), self.recipe.input_shape, self.recipe.input_dtype)


class _Gpu:
    """One copy of the module on the GPU, fed full batches by one thread."""

    lower_precision: str | None = "f16"

    def __init__(self, recipe: Recipe) -> None:
        import torch

        assert not isinstance(recipe.source, Path)
        self.device = device()
        self.dtype = recipe.input_dtype
        self.module = recipe.source().eval().to(self.device)
        self.tensorrt = self.device == "cuda" and find_spec("torch_tensorrt") is not None
        self.key = f"{recipe.key} {recipe.input_shape} {self.device} {self.tensorrt}"
        self.runtime = str(torch.__version__)

    def engine(self, precision: str) -> Engine:
        import torch

        forward = self._compiled(precision)

        # Unless told, cuDNN keeps 10 bits of each fraction in a 32-bit convolution.
        @torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
        @torch.no_grad()
        def infer(batch: NDArray[Any]) -> tuple[Floats, ...]:
            inputs = torch.from_numpy(np.asarray(batch, self.dtype)).to(self.device)
            outputs = forward(inputs)
            outputs = outputs if isinstance(outputs, tuple) else (outputs,)
            return tuple(output.float().cpu().numpy() for output in outputs)

        return joining(in_full_batches(lambda batch: _GPU_THREAD.submit(infer, batch).result()))

    def _compiled(self, precision: str) -> Callable[..., Any]:
        import torch

        halved = torch.autocast(self.device, torch.float16, enabled=precision == "f16")
        if precision == "f16" and self.tensorrt:  # so it must pass the same parity check
            import_module("torch_tensorrt")
            return halved(torch.compile(self.module, backend="tensorrt"))
        return halved(self.module.__call__)
