"""Classify patches, and judge a frame by its largest connected group of them."""
