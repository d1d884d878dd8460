"""Metrics, ensembles and box matching: pure functions over arrays."""
