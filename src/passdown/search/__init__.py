"""Finding records by their words, meaning and dates. Indexes live in RAM and are rebuilt from the store."""

import os

# ONNX Runtime reports to its maker from the moment it is imported, unless this is set first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
