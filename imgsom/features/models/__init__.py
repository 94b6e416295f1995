"""Neural networks on ONNX Runtime: fetched from the hub, converted once, and run."""
