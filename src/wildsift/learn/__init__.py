"""Splits, probes, fine-tuning, review order and the empties audit."""
