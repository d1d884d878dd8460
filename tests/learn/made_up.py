"""Labelled examples and embeddings whose structure is known."""

from pathlib import Path

import numpy as np

from wildsift.learn.dataset import Dataset, Example
from wildsift.learn.probe import embedding
from wildsift.models.embedder import EMBEDDER
from wildsift.models.vectors import unit_rows


def dataset_of(rows):
    """From (labels, camera, event) for each example."""
    examples = [
        Example(f"{row}.jpg", tuple(labels.split("+")), camera, event, f"{row:06}")
        for row, (labels, camera, event) in enumerate(rows)
    ]
    return Dataset(Path(), examples)


def visits(events_by_class, frames=1, cameras=("ridge",)):
    return dataset_of(
        (name, cameras[event % len(cameras)], f"{name} {event}")
        for name, count in events_by_class.items()
        for event in range(count)
        for _ in range(frames)
    )


def _direction(name):
    return np.random.default_rng(list(name.encode())).normal(size=EMBEDDER.width)


def embeddings_of(dataset, signal=0.6, context=embedding.Context.BURST, seed=0):
    """Noise around a direction for each class and one for each camera."""
    random = np.random.default_rng(seed)
    rows = np.zeros((len(dataset), embedding.ProbeInputs().width), np.float32)
    centres = np.array(
        [signal * sum(map(_direction, e.labels)) + _direction(e.camera) for e in dataset.examples]
    )
    for part in embedding.views(embedding.ProbeInputs().plain(rows)):
        part[:] = unit_rows(centres + random.normal(size=centres.shape))
    rows[:, embedding.CONTEXT] = context
    rows[:, embedding.LABEL_FREE_VERDICT], rows[:, embedding.LABEL_FREE_SCORE] = 1, 0.5
    return rows
