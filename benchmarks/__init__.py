"""Measurements of the product, each runnable with `python -m benchmarks.NAME`."""
