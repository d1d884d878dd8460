"""What is kept of each frame, so that a probe never needs its pixels again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from wildsift.catalog.database import Catalog
from wildsift.catalog.files import File
from wildsift.learn.probe.crops import BurstExaminer, Crop
from wildsift.models.embedder import EMBEDDER, LONE_EMBEDDER, THUMBNAIL_EMBEDDER, Embedder
from wildsift.models.imagenet import ANIMAL_COUNT
from wildsift.models.sifters import THUMBNAIL_NETWORK, Sifter
from wildsift.models.vectors import unit_rows
from wildsift.parallel import once
from wildsift.records import Flags, Floats, Pixels, Prediction, Verdict
from wildsift.sift import presence
from wildsift.sift.cheap_pass import CheapPass, other_inputs
from wildsift.sift.examining import Examination, Examining
from wildsift.sift.judge import Judge, Look
from wildsift.sift.regions import crop, resized
from wildsift.versions import as_json, version_key

KIND = "probe"
VECTOR = "embedding"
LAYOUT = 4
"""Of an embedding's columns. Raise it with any change to what they hold."""
UNEXAMINED_LAYOUT = 3
"""That of the probes of 0.1.0, which lack the `Examined` columns."""

# An embedding's columns are those of `Examined`, ANIMALS, three views (see `views`) and the rest.
ANIMALS = slice(0, ANIMAL_COUNT)  # what the cheap pass likens the frame to, which costs nothing
EVIDENCE = slice(-11, -3)  # the label-free logit comes first
CONTEXT = -3
LABEL_FREE_VERDICT = -2  # its place in `Verdict`
LABEL_FREE_SCORE = -1
VIEWS = slice(ANIMALS.stop, EVIDENCE.start)
IN_CONTEXT = slice(VIEWS.start, EVIDENCE.stop)  # what the changed-region head reads

_FACT_COLUMNS = 4  # the fields of `Examined` after its descriptions
_EDGE_SHARE = 0.01

RealFrames = Callable[[], Sequence[Pixels]] | None


class Context(IntEnum):
    """What a frame could be compared with. With nothing, its region is the whole frame."""

    NONE = 0
    BACKGROUND = 1
    BURST = 2


@dataclass(frozen=True)
class ProbeInputs:
    """Every network and setting that an embedding depends on. A probe's card names its own."""

    cheap_pass: CheapPass = field(default_factory=CheapPass)
    pair: Embedder = EMBEDDER
    lone: Embedder = LONE_EMBEDDER
    thumbnail: Embedder = THUMBNAIL_EMBEDDER
    thumbnail_namer: Sifter = THUMBNAIL_NETWORK
    min_size_wh: tuple[int, int] = (512, 384)  # leaves the smallest crop 115 px
    layout: int = LAYOUT
    examination: Examination | None = field(default_factory=Examination)

    @classmethod
    def from_card(cls, facts: Mapping[str, Any]) -> "ProbeInputs":
        examination = None if facts["layout"] == UNEXAMINED_LAYOUT else Examination()
        if examination and (facts["layout"], facts["examination"]) != (
            LAYOUT,
            as_json(examination),
        ):
            raise other_inputs()
        return cls(
            cheap_pass=CheapPass.from_card(facts["cheap_pass"]),
            pair=Embedder(**facts["pair"]),
            lone=Embedder(**facts["lone"]),
            thumbnail=Embedder(**facts["thumbnail"]),
            thumbnail_namer=Sifter(**facts["thumbnail_namer"]),
            min_size_wh=tuple(facts["min_size_wh"]),
            layout=facts["layout"],
            examination=examination,
        )

    @property
    def width(self) -> int:
        """The columns of an embedding."""
        return self._examined_width + VIEWS.start + 3 * self.pair.width - VIEWS.stop

    @property
    def _examined_width(self) -> int:
        return self.examination.recogniser.width + _FACT_COLUMNS if self.examination else 0

    @property
    def key(self) -> str:
        """Under which a project stores embeddings. Those of 0.1.0 keep theirs."""
        return version_key(inputs={k: v for k, v in vars(self).items() if v is not None})

    def plain(self, embeddings: Floats) -> Floats:
        """The columns that every probe has."""
        return embeddings[:, self._examined_width :]

    def examined(self, embeddings: Floats) -> "Examined":
        own = embeddings[:, : self._examined_width]
        descriptions, facts = own[:, :-_FACT_COLUMNS], own[:, -_FACT_COLUMNS:]
        return Examined(descriptions, *facts.T)


class Examined(NamedTuple):
    """What the default model found in each frame's burst. A description is 0 with no crop."""

    descriptions: Floats
    animal_share: Floats
    has_person: Floats
    has_vehicle: Floats
    is_examined: Floats  # all frames are, but thumbnails

    def of(self, rows: Flags) -> "Examined":
        return Examined(*(column[rows] for column in self))


class Views(NamedTuple):
    """Parts of a block of embeddings, which share its memory. No row is longer than 1."""

    whole: Floats
    region: Floats
    subject: Floats  # the burst's regions, averaged


def views(embeddings: Floats) -> Views:
    return Views(*np.split(embeddings[:, VIEWS], 3, axis=1))


def frame_alone(embeddings: Floats) -> Floats:
    """What the whole-frame head reads."""
    return embeddings[:, : ANIMALS.stop + views(embeddings).whole.shape[1]]


class EmbeddingJudge(Judge):
    """Adds each frame's embedding to its label-free prediction."""

    name = KIND
    targets: Sequence[int] | None = None
    pools_undated = True
    decides_later = True
    is_light = True

    def __init__(self, inputs: ProbeInputs, real_frames: RealFrames = None) -> None:
        self.inputs = inputs
        self.version = inputs.key
        self.cheap_pass, self.min_size_wh = inputs.cheap_pass, inputs.min_size_wh
        self._pair = _Looker(inputs.pair, 2, real_frames)
        self._lone = _Looker(inputs.lone, 1, real_frames)
        self._thumbnail = _Looker(inputs.thumbnail, 1, real_frames)
        self._thumbnail_namer = once(inputs.thumbnail_namer.engine)
        self._examiner = inputs.examination and BurstExaminer(inputs.examination, self.cheap_pass)

    def recall(
        self, catalog: Catalog, model: int, burst: Sequence[File]
    ) -> Mapping[int, Prediction]:
        return self._examiner.recall(catalog, model, burst) if self._examiner else {}

    def __call__(self, burst: Sequence[Look]) -> list[Prediction]:
        return [
            replace(prediction, vectors={VECTOR: embedding})
            for prediction, embedding in zip(*self.embed(burst), strict=True)
        ]

    def embed(self, burst: Sequence[Look]) -> tuple[list[Prediction], Floats]:
        """Each frame's prediction without labels, and its row at the precision that is stored."""
        rows = np.zeros((len(burst), self.inputs.width), np.float32)
        if self._examiner and max(burst[0].pixels.shape) > self.inputs.pair.side_px:
            judged, crops = self._examiner(burst)
            _note(crops, judged, self.inputs.examined(rows))
            burst = [replace(look, label_free=p) for look, p in zip(burst, judged, strict=True)]
        self._fill(burst, self.inputs.plain(rows))
        return [look.label_free for look in burst], rows.astype(np.float16).astype(np.float32)

    def _fill(self, burst: Sequence[Look], rows: Floats) -> None:
        contexts = np.array([_context(look, len(burst)) for look in burst])
        # The frames in which nothing moved show one scene, so the last is embedded for them all.
        still = [row for row, look in enumerate(burst) if not look.moved]
        shown_by = [still[-1] if row in still else row for row in range(len(burst))]
        whole, region, subject = views(rows)
        seen = {row: self._views(burst[row], contexts[row]) for row in set(shown_by)}
        whole[:] = [seen[row][0] for row in shown_by]
        region[:] = [seen[row][-1] for row in shown_by]
        logits = np.stack([self._logits(look) for look in burst])
        standing_out = np.maximum(logits - logits.mean(1, keepdims=True), 0) ** 2
        rows[:, ANIMALS] = unit_rows(standing_out)[:, :ANIMAL_COUNT]
        amounts = np.array([1e-3 + look.amount for look in burst], np.float32)
        subject[:] = unit_rows(amounts @ region / amounts.sum())
        has_context = contexts != Context.NONE
        rows[has_context, EVIDENCE] = _evidence(burst, amounts, region @ subject[0])[has_context]
        rows[:, CONTEXT] = contexts
        rows[:, LABEL_FREE_VERDICT] = [list(Verdict).index(_verdict(look)) for look in burst]
        rows[:, LABEL_FREE_SCORE] = [look.label_free.occupied_score or 0 for look in burst]

    def _views(self, look: Look, context: Context) -> Floats:
        """The vector of the whole frame, then that of its changed region if it has one."""
        if context:
            return self._pair([look.pixels, self._region(look)])
        return (self._thumbnail if self._is_thumbnail(look) else self._lone)([look.pixels])

    def _region(self, look: Look) -> Pixels:
        boxes = look.label_free.boxes
        if self._examiner and boxes and boxes.scores[0] >= presence.Presence.box:
            return crop(look.pixels, tuple(boxes.xyxy_shares[0]), Examining.least_side)
        return crop(look.pixels, look.label_free.region_xyxy)

    def _logits(self, look: Look) -> Floats:
        if not self._is_thumbnail(look):
            return look.logits
        square = resized(look.pixels, self.inputs.thumbnail_namer.side_px)
        (logits,) = self._thumbnail_namer()(square[None])
        return logits[0]

    def _is_thumbnail(self, look: Look) -> bool:
        return look.change is None and max(look.pixels.shape) <= self.inputs.pair.side_px


class _Looker:
    """An embedder of `count` pictures at a time, which is compiled when it is first needed."""

    def __init__(self, embedder: Embedder, count: int, real_frames: RealFrames) -> None:
        self._side_px = embedder.side_px

        def inputs() -> Pixels:
            frames = real_frames() if real_frames else ()
            return np.array([self._squares([frame] * count) for frame in frames])

        self._engine = once(lambda: embedder.engine(count, inputs))

    def __call__(self, pictures: Sequence[Pixels]) -> Floats:
        return unit_rows(self._engine()(self._squares(pictures)[None])[0][0])

    def _squares(self, pictures: Sequence[Pixels]) -> Pixels:
        return np.array([resized(pixels, self._side_px) for pixels in pictures])


def _note(crops: Sequence[Crop], judged: Sequence[Prediction], examined: Examined) -> None:
    examined.is_examined[:] = 1
    for row, prediction in enumerate(judged):
        examined.has_person[row] = bool(prediction.has_person)
        examined.has_vehicle[row] = bool(prediction.has_vehicle)
        if crops:
            nearest = min(crops, key=lambda each: abs(each.row - row))
            examined.descriptions[row] = nearest.description
            examined.animal_share[row] = nearest.animal_share


def in_view(embeddings: Floats) -> Floats:
    """What each frame shows, for comparing frames: its own region, its burst's and its crop."""
    inputs = ProbeInputs()
    _, region, subject = views(inputs.plain(embeddings))
    return np.hstack([region + subject, 2 * described(inputs, embeddings)])


def described(inputs: ProbeInputs, embeddings: Floats) -> Floats:
    """The descriptions of the crops as unit vectors, which the heads read before all else."""
    return unit_rows(inputs.examined(embeddings).descriptions)


def _context(look: Look, burst_length: int) -> Context:
    if look.change is None:
        return Context.NONE
    return Context.BURST if burst_length > 1 else Context.BACKGROUND


def _evidence(burst: Sequence[Look], amounts: Floats, likeness: Floats) -> Floats:
    """How much changed, alone and beside the rest of the burst. Each spans a few units."""
    scores = np.clip([look.label_free.occupied_score or 0 for look in burst], 1e-4, 1 - 1e-4)
    logits = np.log(scores / (1 - scores))
    peaks = np.array([0 if look.change is None else look.change.max() for look in burst])
    regions = np.array([look.label_free.region_xyxy or (0, 0, 1, 1) for look in burst])
    columns = [
        logits,
        logits - logits.max(),
        np.log(peaks + 0.01),
        np.log(amounts / amounts.max()),
        5 * (likeness - 1),
        [look.moved for look in burst],
        [_verdict(look) is Verdict.EMPTY for look in burst],
        # An animal that is leaving changes little, but does so at the edge.
        np.minimum(regions[:, :2], 1 - regions[:, 2:]).min(1) < _EDGE_SHARE,
    ]
    return np.array(columns, np.float32).T


def _verdict(look: Look) -> Verdict:
    return look.label_free.verdict or Verdict.UNSURE
