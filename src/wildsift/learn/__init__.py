"""Train a model on a user's labels: a probe, a fine-tuned network, or one of patches."""
