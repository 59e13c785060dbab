"""Run an exported model: the folder, the ONNX sessions, decoding and the Analyzer."""
