"""Sift camera-trap and aerial wildlife imagery. The public API is `wildsift.project`."""

__version__ = "0.1.0"
