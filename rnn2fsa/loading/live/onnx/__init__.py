"""ONNX graphs: run by onnxruntime, and stepped where every node on the way is understood."""
