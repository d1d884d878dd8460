"""Let a test process ask each dear network about the same pixels only once.

Many tests run the same generated cards. Commands in other processes use the networks as they are.
"""

import functools
import os

import xxhash

from wildsift.models.embedder import Embedder
from wildsift.models.feature_networks import PatchNetwork, Recogniser
from wildsift.parallel import once

MOST_ANSWERS = 1500  # a search's answer takes half a megabyte


def remember_answers(patch):
    for network in (Embedder, PatchNetwork, Recogniser):
        patch.setattr(network, "engine", _remembering(network.engine))


def _remembering(load):
    engines, answers = {}, {}

    @functools.wraps(load)
    def engine(network, *arguments):
        settings = (os.environ.get(f"WILDSIFT_{n}") for n in ("FULL_PRECISION", "DEVICE", "CACHE"))
        kind = network, *arguments[:1], *settings
        real = engines.setdefault(kind, once(lambda: load(network, *arguments)))

        def run(batch):
            key = kind, batch.shape, xxhash.xxh3_128_digest(batch.tobytes())
            if (outputs := answers.get(key)) is None:
                if len(answers) > MOST_ANSWERS:
                    answers.clear()
                outputs = answers[key] = real()(batch)
            return tuple(output.copy() for output in outputs)

        return run

    return engine
