"""The default model: it finds and names animals, and flags people, with no labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from wildsift.catalog import files, models, sightings
from wildsift.catalog.database import Catalog
from wildsift.catalog.sightings import AWAITING_VECTOR, SIGHTINGS_VECTOR
from wildsift.models import any_name
from wildsift.models.animal_names import check_spelling
from wildsift.models.animal_odds import Weighing
from wildsift.models.animal_tree import animal_tree
from wildsift.models.feature_networks import LOCATING_NETWORK, RECOGNISER
from wildsift.models.imagenet import ANIMAL_COUNT
from wildsift.models.logistic import softmax
from wildsift.names import Subject, check_name, species_key
from wildsift.parallel import once
from wildsift.records import Floats, Prediction
from wildsift.sift import presence
from wildsift.sift.event_names import Pooling, named
from wildsift.sift.examining import Examination, Examiner, Sighting, glance, needs_a_closer_look
from wildsift.sift.judge import Judge, Look
from wildsift.sift.naming import Namer, Naming
from wildsift.sift.verdicts import Departed
from wildsift.versions import version_key


class DefaultJudge(Judge):
    """Its pass stores a description of each crop, and `conclude` names the frames from those.

    So other names to `find`, or another list of `species`, need no file read again, unless they
    need the larger network. If `quick`, it leaves the dear networks' work for a later run.
    """

    name = models.DEFAULT_MODEL
    targets = None
    is_light = True
    min_size_wh = (480, 300)  # a quarter of a 3 MP frame, wide or not

    def __init__(
        self,
        find: Sequence[str] = (),
        species: Sequence[str] = (),
        quick: bool = False,
        scientific_names: Mapping[str, str] | None = None,
    ) -> None:
        explained = set(map(species_key, scientific_names or ()))
        for name in (*find, *species):
            if species_key(name) in explained:
                check_name(name)
            else:
                check_spelling(name)
        self.namer, self._quick = Namer(find, species, scientific_names), quick
        examination = Examination()
        self._examiner = Examiner(examination)
        self._larger = once(any_name.PICTURES.engine) if self.namer.lacking else None
        self._width = examination.recogniser.width + (any_name.WIDTH if self._larger else 0)
        self.choice = any_name.REVISION if self._larger else ""
        self.version = default_version(examination, self.choice)
        self._names = version_key(
            names=(find, species, sorted((scientific_names or {}).items())),
            tree=animal_tree().digest,
            rules=(Weighing(), Naming(), Pooling()),
        )

    def __call__(self, burst: Sequence[Look]) -> list[Prediction]:
        findings = glance(burst)
        if self._quick and needs_a_closer_look(burst, findings):
            judged = presence.predictions(burst, findings)
            return [_awaiting(each, look) for each, look in zip(judged, burst, strict=True)]
        self._examiner(burst, findings)
        judged = presence.predictions(burst, findings)
        for row, prediction in enumerate(judged):
            if crops := [self._crop(each) for each in findings.crops() if each.row == row]:
                judged[row] = replace(prediction, vectors={SIGHTINGS_VECTOR: np.array(crops)})
        return judged

    def timm_weights(self) -> list[tuple[str, str]]:
        networks = (self.cheap_pass.network, LOCATING_NETWORK, RECOGNISER)
        return [] if self._quick else [(each.name, each.revision) for each in networks]

    def resume(self, catalog: Catalog, model: int) -> None:
        if not self._quick and sightings.awaiting_count(catalog, model):
            sightings.reopen_awaiting(catalog, model)

    def keep_up(self, catalog: Catalog, model: int, deployment: int, bursts: range) -> None:
        frames = sightings.frames(catalog, model, deployment, bursts)
        sightings.set_names(catalog, model, named(frames, self.namer, self._width))

    def conclude(self, catalog: Catalog, model: int) -> None:
        if models.concluded(catalog, model) == self._names:
            return
        with catalog:
            models.set_concluded(catalog, model, None)
        for deployment in files.deployments(catalog):
            frames = sightings.frames(catalog, model, deployment["id"])
            rows = named(frames, self.namer, self._width)
            with catalog:
                sightings.set_names(catalog, model, rows)
        with catalog:
            models.set_concluded(catalog, model, self._names)

    def _crop(self, sighting: Sighting) -> Floats:
        parts = [sighting.description]
        if self._larger:
            ((vector,),) = self._larger()(sighting.square[None])
            parts.append(vector / np.linalg.norm(vector))
        return np.concatenate([*parts, [sighting.share(Subject.ANIMAL)]])


def default_version(examination: Examination, choice: str) -> str:
    """`choice` is the larger network's revision, or blank without that network."""
    return version_key(
        examination=examination,
        rules=(presence.Presence(), Departed()),
        size=DefaultJudge.min_size_wh,
        larger=choice,
    )


def _awaiting(prediction: Prediction, look: Look) -> Prediction:
    """Nobody has looked for people in it yet."""
    likenesses = softmax(look.logits[None])[0, :ANIMAL_COUNT]
    return replace(
        prediction, has_person=None, has_vehicle=None, vectors={AWAITING_VECTOR: likenesses}
    )
