"""Benchmark readers and scorers."""
