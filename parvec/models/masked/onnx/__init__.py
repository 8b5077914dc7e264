"""The BERT family on ONNX Runtime, with no need of torch."""
