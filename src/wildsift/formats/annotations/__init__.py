"""Boxes, polygons and points in the formats of annotation tools, one module for each."""
