"""A calibrated head on cached embeddings."""
