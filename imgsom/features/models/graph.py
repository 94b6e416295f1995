"""Writing an ONNX graph node by node. Weights go to disk at once, so memory stays small."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from imgsom.features.base import Floats

_RUNTIME = "com.microsoft"
_RUNTIME_OPERATORS = {"MatMulIntegerToFloat", "MultiHeadAttention"}
# The oldest ONNX Runtime that is installed, on Intel Macs, reads these.
_OPSETS = {"": 20, _RUNTIME: 1}
_IR_VERSION = 9
_LARGEST_INLINE = 4096
_ALIGNMENT = 65_536  # Windows maps files at multiples of this
# GELU's output is above -0.17 and has a long tail, so it gets few of the levels below zero.
_GELU_DEPTH = 0.17
_GELU_ZERO = 32
_ZERO = 128


class Graph:
    """Becomes `path` and a file of weights beside it. Values are known by their names."""

    def __init__(self, path: Path, *, quantized: bool) -> None:
        self._path = path
        self._weights = path.with_suffix(".weights")
        self._quantized = quantized
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: ArrayLike, **attributes: Any) -> str:
        """Add a node. An input that is not a name is a constant."""
        names = [one if isinstance(one, str) else self._constant(np.asarray(one)) for one in inputs]
        output = f"{operator}{len(self._nodes)}"
        domain = _RUNTIME if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        """`x @ weight.T + bias` in float32."""
        return self("Add", self("MatMul", x, weight.T), bias)

    def large_linears(
        self, x: str, *layers: tuple[Floats, Floats], after_gelu: bool = False
    ) -> list[str]:
        """`linear` for each weight and bias, in 8 bits if the graph is quantized.

        Each token has a scale of its own. A few tokens have activations hundreds of times the
        others', which a shared scale would round to nothing. It also keeps a picture's vector
        independent of the rest of its batch.
        """
        if not self._quantized:
            return [self.linear(x, *layer) for layer in layers]
        zero = np.uint8(_GELU_ZERO if after_gelu else _ZERO)
        step = np.float32(1 / (255 - zero))
        least = np.float32(_GELU_DEPTH / (zero * step) if after_gelu else 1e-6)
        peak = self("Max", self("ReduceMax", x if after_gelu else self("Abs", x), [-1]), least)
        levels = self("QuantizeLinear", self("Div", x, peak), step, zero)
        outputs = []
        for weight, bias in layers:
            integers, scales = quantize(weight)
            product = self("MatMulIntegerToFloat", levels, integers.T, step, scales, zero)
            outputs.append(self("Add", self("Mul", product, peak), bias))
        return outputs

    def save(self, inputs: Mapping[str, int], output: str) -> None:
        """`inputs` gives the ONNX element type of each; their shapes are left open."""
        graph = helper.make_graph(
            self._nodes,
            self._path.stem,
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        self._path.write_bytes(model.SerializeToString())

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        if array.nbytes <= _LARGEST_INLINE:
            tensor = numpy_helper.from_array(array, name)
        else:
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = TensorProto(name=name, dims=array.shape, data_type=kind)
            tensor.data_location = TensorProto.EXTERNAL
            with self._weights.open("ab") as file:
                file.write(bytes(-file.tell() % _ALIGNMENT))
                place = {"location": self._weights.name, "offset": file.tell()}
                place["length"] = file.write(np.ascontiguousarray(array).data)
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return name


def quantize(weight: Floats) -> tuple[np.ndarray, Floats]:
    """int8 (outputs, inputs) and a scale for each output.

    Without VNNI, x86 adds the products of two adjacent weights in 16 bits, and saturates. So each
    pair is kept to a sum of 128, as 255 * 128 fits. That loses less than 7 bits for every weight.
    """
    pairs = np.abs(weight[:, ::2] + weight[:, 1::2]).max(axis=1)
    scales = np.maximum(np.maximum(pairs, np.abs(weight).max(axis=1)) / 127, 1e-12)
    return np.rint(weight / scales[:, None]).astype(np.int8), scales
