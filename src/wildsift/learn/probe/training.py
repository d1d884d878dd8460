"""Fit and cross-validate a probe on the embeddings of labelled frames."""

from dataclasses import dataclass

import numpy as np

from wildsift.learn import cards
from wildsift.learn.caution import DEFAULT_RECALL
from wildsift.learn.dataset import Dataset
from wildsift.learn.familiarity import Familiarity
from wildsift.learn.probe.embedding import (
    CONTEXT,
    EVIDENCE,
    VIEWS,
    Context,
    ProbeInputs,
    described,
    frame_alone,
    views,
)
from wildsift.learn.probe.heads import LinearHead, fit_head
from wildsift.learn.probe.knowledge import Knowledge
from wildsift.learn.probe.model import CHANGED_REGION, WHOLE_FRAME, Probe
from wildsift.learn.splits import split
from wildsift.models import roles
from wildsift.records import EMPTY_LABEL, Floats
from wildsift.versions import as_json


@dataclass(frozen=True)
class Mixing:
    whole: float = 0.33  # beside the region and subject: the scenery tells little of the species
    close: float = 0.67  # each of those two, which makes a unit vector in all
    described: float = 1.5  # the recogniser's description, beside that unit vector
    context_share: float = 0.2  # of the examples, for a head to be trusted in their context
    context_events: int = 20  # or this many events
    telling_events: int = 30  # with fewer, the whole frame beats the region only by chance


def fit_probe(
    dataset: Dataset, embeddings: Floats, recall: float = DEFAULT_RECALL
) -> tuple[Probe, Floats]:
    """The probe for one embedding an example, and the examples' out-of-fold probabilities."""
    inputs = ProbeInputs()
    parts, classes = split(dataset), dataset.classes
    empty = classes.index(EMPTY_LABEL) if EMPTY_LABEL in classes else None
    knowledge = Knowledge.fit(dataset, inputs.examined(embeddings))
    hints = knowledge(inputs.examined(embeddings)).logits
    crops, embeddings = Mixing.described * described(inputs, embeddings), inputs.plain(embeddings)

    def fitted(vectors: Floats, evidence: Floats) -> tuple[LinearHead, Floats]:
        head, crossed = fit_head(
            vectors=np.hstack([crops, vectors]),
            evidence=evidence,
            hints=hints,
            truth=dataset.truth,
            empty=empty,
            events=dataset.events,
            folds=parts.folds,
        )
        # The head learnt from scaled descriptions, and will be given plain ones.
        head.weights[: crops.shape[1]] *= Mixing.described
        return head, crossed

    head, probabilities = fitted(frame_alone(embeddings), embeddings[:, :0])
    heads = {WHOLE_FRAME: head}
    scores = {WHOLE_FRAME: cards.validation(dataset, probabilities, None, recall)}

    contexts = _contexts(dataset, embeddings)
    if (rows := np.isin(embeddings[:, CONTEXT], contexts)).any():
        scale = np.array([Mixing.whole, Mixing.close, Mixing.close], "f4").repeat(inputs.pair.width)
        vectors = embeddings[:, VIEWS] * scale
        head, closer = fitted(vectors, embeddings[:, EVIDENCE])
        mine = cards.validation(dataset, closer[rows], rows, recall)
        rival = cards.validation(dataset, probabilities[rows], rows, recall)
        # Dated photos from a hand-held camera have a background only in name.
        if mine["events"] >= Mixing.telling_events and rival["accuracy"] > mine["accuracy"]:
            contexts = []
        else:
            head.weights[crops.shape[1] :][: len(scale)] *= scale[:, None]
            heads[CHANGED_REGION], scores[CHANGED_REGION] = head, mine
            probabilities[rows] = closer[rows]

    overall = cards.validation(dataset, probabilities, None, recall)
    chief = CHANGED_REGION if contexts and rows.mean() >= 0.5 else WHOLE_FRAME
    overall["threshold"] = scores[chief]["threshold"]
    card = cards.card(dataset, parts.unit, overall, inputs.pair.name, roles.EMBEDDINGS_LICENCE)
    card |= {"heads": scores, "contexts": contexts, "inputs": as_json(inputs)}
    card["knowledge"] = {"lookalikes": knowledge.lookalikes, "leniency": knowledge.leniency}
    wholes = views(embeddings).whole
    guards = None if empty is None else Familiarity.fit(wholes, parts.folds, dataset.occupied)
    return Probe(card, heads, guards, inputs, knowledge), probabilities


def _contexts(dataset: Dataset, embeddings: Floats) -> list[int]:
    """Those seen enough. A head that learnt on bursts would take a single shot for a still one."""
    return [
        int(context)
        for context in (Context.BACKGROUND, Context.BURST)
        if (rows := embeddings[:, CONTEXT] == context).mean() >= Mixing.context_share
        or len(set(dataset.events[rows])) >= Mixing.context_events
    ]
