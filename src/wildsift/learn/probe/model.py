"""A trained probe: its heads and guards, and the file that holds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wildsift.catalog.species import Aliases
from wildsift.errors import ModelError
from wildsift.learn.cards import Card, occupied_scores
from wildsift.learn.caution import Caution
from wildsift.learn.familiarity import Familiarity
from wildsift.learn.naming import NamedFrames, Namer, learnt_targets, target_columns
from wildsift.learn.probe.embedding import (
    CONTEXT,
    IN_CONTEXT,
    KIND,
    LABEL_FREE_SCORE,
    LABEL_FREE_VERDICT,
    ProbeInputs,
    described,
    frame_alone,
    views,
)
from wildsift.learn.probe.heads import LinearHead
from wildsift.learn.probe.knowledge import Hints, Knowledge, untaught_target
from wildsift.models.saved import SavedModel
from wildsift.records import EMPTY_LABEL, Flags, Floats, Verdict
from wildsift.sift.event_names import presence
from wildsift.sift.examining import Examining
from wildsift.sift.naming import Namer as DefaultNamer

WHOLE_FRAME, CHANGED_REGION = "whole frame", "changed region"


@dataclass(frozen=True)
class Probe:
    """The changed-region head takes frames in the card's `contexts`, and the other the rest.

    A model without the class `empty` sets no verdicts, so it has no `guards`. The probes of
    0.1.0 have no `knowledge`.
    """

    card: Card
    heads: dict[str, LinearHead]
    guards: Familiarity | None
    inputs: ProbeInputs
    knowledge: Knowledge | None

    @property
    def classes(self) -> list[str]:
        return self.card["classes"]

    def probabilities(self, embeddings: Floats) -> Floats:
        """A row for each embedding, and a column for each class.

        What a row lacks of 1 is the chance of something else: an animal that was not taught.
        """
        return self._probabilities(embeddings)[0]

    def judge(self, embeddings: Floats) -> tuple[NamedFrames, Floats]:
        """What to say of each frame, and its probabilities."""
        probabilities, is_untaught = self._probabilities(embeddings)
        plain, familiar = self.inputs.plain(embeddings), np.ones(len(embeddings), bool)
        if self.guards:
            seen = occupied_scores(probabilities, self.classes) >= Caution.occupied
            for guard, rows in ((self.guards.view, seen), (self.guards.empty, ~seen)):
                familiar[rows] = guard.familiar(views(plain).whole[rows])
        limits = [self._limit(name) for name in (WHOLE_FRAME, CHANGED_REGION)]
        thresholds = np.take(limits, self._in_context(plain))
        verdicts = np.take(list(Verdict), plain[:, LABEL_FREE_VERDICT].astype(int))
        scores = plain[:, LABEL_FREE_SCORE]
        named = self._namer.columns(probabilities, familiar, thresholds, verdicts, scores)
        if self.knowledge:
            self._keep_what_was_known(named, embeddings, probabilities, is_untaught)
        return named, probabilities

    def can_find(self, name: str, aliases: Aliases | None = None) -> bool:
        """Whether it was taught that name, or the default network knows it."""
        if target_columns(self.classes, [name], aliases, strict=False):
            return True
        return self.knowledge is not None and not DefaultNamer([name]).lacking

    def target_scores(self, embeddings: Floats, chances: Floats, find: Sequence[str]) -> Floats:
        """From the `chances` that `judge` gave, and from the default model for untaught names."""
        scores = chances[:, target_columns(self.classes, find, strict=False)].sum(1)
        learnt = learnt_targets(self.classes, find, {})
        if untaught := [name for name in find if name not in learnt]:
            known = untaught_target(self.inputs.examined(embeddings), DefaultNamer(untaught))
            # The taught classes explain much of a frame away, but never all of it.
            is_there = presence(self.inputs.plain(embeddings)[:, LABEL_FREE_SCORE])
            scores = scores + known * is_there * np.maximum(1 - chances.sum(1), 0.25)
        return np.minimum(scores, 1)

    def _probabilities(self, embeddings: Floats) -> tuple[Floats, Flags]:
        """The classes' probabilities, and the frames likelier to show an untaught animal."""
        plain, count = self.inputs.plain(embeddings), len(embeddings)
        crops = plain[:, :0]
        hints = Hints(np.zeros((count, 1), np.float32), np.ones(count, np.float32))
        if self.knowledge:
            crops = described(self.inputs, embeddings)
            hints = self.knowledge(self.inputs.examined(embeddings))
        alone = np.hstack([crops, frame_alone(plain)])
        probabilities = self.heads[WHOLE_FRAME].probabilities(alone, hints.logits)
        if (rows := self._in_context(plain)).any():
            inputs = np.hstack([crops, plain[:, IN_CONTEXT]])
            closer = self.heads[CHANGED_REGION].probabilities(inputs, hints.logits)
            probabilities[rows] = closer[rows]
        is_taught = np.array(self.classes) != EMPTY_LABEL
        animals, shares = probabilities[:, is_taught], hints.taught
        best = shares * animals.max(1) / np.maximum(animals.sum(1), 1e-9)
        is_untaught = 1 - shares > best
        if self.knowledge and not self.guards:  # it was not taught what an empty frame is
            is_examined = self.inputs.examined(embeddings).is_examined > 0
            shares = shares * np.where(is_examined, presence(plain[:, LABEL_FREE_SCORE]), 1)
        probabilities[:, is_taught] *= shares[:, None]
        return probabilities, is_untaught

    def _keep_what_was_known(
        self, named: NamedFrames, embeddings: Floats, probabilities: Floats, is_untaught: Flags
    ) -> None:
        """Change `named` wherever the default model knows better than the probe.

        What it is sure of is not called empty, an animal that the probe was not taught keeps the
        default model's name, and a person that it saw stays flagged.
        """
        assert self.knowledge is not None
        examined = self.inputs.examined(embeddings)
        scores = self.inputs.plain(embeddings)[:, LABEL_FREE_SCORE]
        is_plain = (examined.animal_share >= Examining.recognised) | (examined.has_person > 0)
        is_plain &= scores >= Caution.plainly_occupied
        # The more labelled animals a probe was validated on, the higher a score it may overrule.
        events = (self.card["validation"]["threshold"] or {}).get("events", 0)
        overruled = np.interp(events, Caution.overruling_events, Caution.overruled_scores)
        is_kept = is_plain | (scores > overruled)
        is_kept &= (examined.is_examined > 0) & (np.array(named.verdict) == Verdict.EMPTY)
        for row in np.flatnonzero(is_kept & (self.guards is not None)):
            named.verdict[row] = Verdict.UNSURE.value
            named.reason[row] = "the model sees nothing, but the default model is not sure"

        rows = is_untaught & (is_plain | (np.array(named.label) != EMPTY_LABEL))
        chances = np.maximum(1 - probabilities.sum(1), is_plain) * presence(scores)
        names = self.knowledge.own_names(examined.of(rows))
        for row, name in zip(np.flatnonzero(rows), names, strict=True):
            named.label[row], named.label_score[row] = name.label, name.score * float(chances[row])

        for row in np.flatnonzero(examined.is_examined):
            named.has_person[row] = bool(named.has_person[row] or examined.has_person[row])

    def saved(self) -> SavedModel:
        tensors = self.guards.tensors() if self.guards else {}
        for name, head in self.heads.items():
            tensors |= {f"{name}.weights": head.weights, f"{name}.biases": head.biases}
        if self.knowledge:
            tensors["class centres"] = self.knowledge.centres
        return SavedModel(KIND, self.card, tensors)

    @classmethod
    def of(cls, model: SavedModel) -> "Probe":
        card, tensors = model.card, model.tensors
        if model.kind != KIND:
            raise ModelError(f"This model is a {model.kind}, not a probe; train one.")
        empty = card["classes"].index(EMPTY_LABEL) if EMPTY_LABEL in card["classes"] else None
        heads = {
            name: LinearHead(tensors[f"{name}.weights"], tensors[f"{name}.biases"], empty)
            for name in card["heads"]
        }
        guards = None if empty is None else Familiarity.from_tensors(tensors)
        inputs, knowledge = ProbeInputs.from_card(card["inputs"]), None
        if inputs.examination:
            centres = tensors["class centres"]
            knowledge = Knowledge(card["classes"], **card["knowledge"], centres=centres)
        return cls(card, heads, guards, inputs, knowledge)

    def _in_context(self, embeddings: Floats) -> Flags:
        return np.isin(embeddings[:, CONTEXT], self.card["contexts"])

    def _limit(self, head: str) -> float:
        threshold = self.card["heads"].get(head, {}).get("threshold")
        return threshold["score"] if threshold else 0.0

    @cached_property
    def _namer(self) -> Namer:
        return Namer.of(self.classes, self.card["validation"])
