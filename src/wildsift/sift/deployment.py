"""The pass over one deployment: learn its background, then judge it burst by burst."""

import operator
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from wildsift.catalog.files import File
from wildsift.catalog.people import SIGNS_VECTOR
from wildsift.catalog.results import telling
from wildsift.media.thumbnail import thumbnail
from wildsift.media.watching import Watch
from wildsift.models.batching import Engine
from wildsift.models.imagenet_people import LEAST_SIGNS, signs_of_people
from wildsift.models.logistic import softmax
from wildsift.parallel import HERE, Workers, ordered_map
from wildsift.records import Frame, Pixels, Prediction, Verdict
from wildsift.sift.background import Background
from wildsift.sift.banner import banner_mask
from wildsift.sift.judge import Judge, Look, target_scores
from wildsift.sift.looking import Glance, View, masked_square
from wildsift.sift.reading import Fetched, Outcome, Reader
from wildsift.sift.stretches import camera_seconds, stretches

Task = partial[list[Outcome]]
"""Judges one burst or video, on any worker and in any order."""
Earlier = Mapping[int, Prediction]
"""What `Judge.recall` gave for a burst."""


@dataclass(frozen=True)
class _Shot:
    outcome: Outcome
    pixels: Pixels | None
    glance: Glance | None = None


@dataclass(frozen=True)
class _Learnt:
    """What the reference frames showed, and those frames by file id so that none is read twice."""

    banner: NDArray[np.bool_]
    background: Background | None
    shots: dict[int, _Shot]


def tasks(
    work: Callable[[], "Pass"],
    files: Sequence[File],
    done: Collection[int],
    workers: Workers = HERE,
    recall: Callable[[Sequence[File]], Earlier] = lambda burst: {},
    reader: Reader | None = None,
) -> Iterator[Task]:
    """The work left in a deployment whose files are in time order. `work` is from `workers.each`.

    A burst's result depends only on it and on the reference frames, so a pass that resumes
    gives what an unbroken one would. With a `reader`, each burst is read as its task is taken.
    """
    for stretch in stretches(files):
        bursts = [list(burst) for _, burst in groupby(stretch.files, lambda file: file.burst)]
        bursts = [burst for burst in bursts if any(file.id not in done for file in burst)]
        if not bursts:
            continue
        references = stretch.references()
        learnt = workers.hold(partial(_learn, work, references))
        decoded = {file.id for file in references if not file.is_video}
        for burst in bursts:
            fetched = reader.fetch(f for f in burst if f.id not in decoded) if reader else {}
            yield partial(_judge, work, learnt, burst, fetched, recall(burst))


def _learn(work: Callable[[], "Pass"], references: Sequence[File]) -> _Learnt:
    return work().learn(references)


def _judge(
    work: Callable[[], "Pass"],
    learnt: _Learnt,
    burst: Sequence[File],
    fetched: Fetched,
    earlier: Earlier,
) -> list[Outcome]:
    return work().having(fetched).judge_burst(learnt, burst, earlier)


@dataclass(frozen=True)
class Pass:
    reader: Reader
    engine: Engine
    judge: Judge

    def having(self, fetched: Fetched) -> "Pass":
        return replace(self, reader=replace(self.reader, fetched=fetched))

    def learn(self, references: Sequence[File]) -> _Learnt:
        def read(file: File) -> Callable[[], _Shot]:
            fetched = {} if file.is_video else self.reader.fetch([file])
            return partial(self.having(fetched)._shot, file)

        decoded = ordered_map(operator.call, map(read, references))
        shots = {shot.outcome.file.id: shot for shot in decoded}
        whole = [(s, s.pixels) for s in shots.values() if s.pixels is not None]
        whole = [(shot, pixels) for shot, pixels in whole if not shot.outcome.problem]
        banner = banner_mask([pixels for _, pixels in whole], self.judge.cheap_pass.network.side_px)
        if not whole:
            return _Learnt(banner, None, shots)
        outputs = ordered_map(lambda each: self.engine(masked_square(each[1], banner)[None]), whole)
        glances = [(logits[0], features[0]) for logits, features in outputs]
        files = [shot.outcome.file for shot, _ in whole]
        for file, glance in zip(files, glances, strict=True):
            shots[file.id] = replace(shots[file.id], glance=glance)
        features = np.stack([features for _, features in glances])
        background = Background(features, [file.event for file in files], camera_seconds(files))
        return _Learnt(banner, background, shots)

    def judge_burst(
        self, learnt: _Learnt, burst: Sequence[File], earlier: Earlier
    ) -> list[Outcome]:
        view = View(self.engine, learnt.banner, learnt.background, self.judge.cheap_pass.rule)
        if burst[0].is_video:
            return [self._video(view, burst[0])]
        return self._stills(view, [learnt.shots.get(f.id) or self._shot(f) for f in burst], earlier)

    def _shot(self, file: File) -> _Shot:
        if file.is_video:  # its start is cheap to reach, though its end is more often empty
            return _Shot(Outcome(file), self.reader.video_frame(file.path, 0.0))
        outcome = Outcome(file)
        return _Shot(outcome, self.reader.still(file, outcome))

    def _stills(self, view: View, shots: Sequence[_Shot], earlier: Earlier) -> list[Outcome]:
        shots = [replace(s, outcome=replace(s.outcome, predictions=[])) for s in shots]
        whole = [shot for shot in shots if not shot.outcome.problem]
        # The missing part of a damaged frame would pass for movement in its burst.
        for together in [whole, *([shot] for shot in shots if shot.outcome.problem)]:
            if frames := [Frame(shot.pixels) for shot in together if shot.pixels is not None]:
                glanced = {row: shot.glance for row, shot in enumerate(together) if shot.glance}
                files = [shot.outcome.file for shot in together]
                judged = self._judged(view, files, frames, glanced, earlier)
                for shot, prediction in zip(together, judged, strict=True):
                    shot.outcome.predictions.append((0, 0.0, prediction))
        return [_with_a_prediction(shot.outcome) for shot in shots]

    def _video(self, view: View, file: File) -> Outcome:
        """A video is empty only if nothing passed between its sampled frames either.

        Decoding every frame is slow, so an ordinary video is spared that if its samples decide.
        """
        watch = Watch.TIME_LAPSE
        if self.judge.decides_later:
            is_sparse = self.reader.frames_per_second < Reader.frames_per_second
            watch = Watch.ALL if is_sparse else Watch.SILENT
        outcome = self._sampled(view, file, watch)
        verdicts = {prediction.verdict for _, _, prediction in outcome.predictions}
        may_hide_animal = not outcome.has_sound and Verdict.OCCUPIED not in verdicts
        is_done = outcome.is_watched or outcome.problem
        if is_done or not (may_hide_animal or verdicts == {Verdict.EMPTY}):
            return outcome
        return self._sampled(view, file, Watch.ALL)

    def _sampled(self, view: View, file: File, watch: Watch) -> Outcome:
        outcome = Outcome(file)
        best: list[tuple[Frame, Prediction]] = []
        for frames in self.reader.video(file, outcome, watch=watch):
            judged = self._judged(view, [file] * len(frames), frames, {}, {})
            pairs = list(zip(frames, judged, strict=True))
            outcome.predictions += [(f.number, f.offset_seconds, each) for f, each in pairs]
            best = [max(best + pairs, key=lambda pair: telling(pair[1]))]
        for frame, _ in best:
            outcome.poster = frame.offset_seconds, thumbnail(frame.pixels)
        return _with_a_prediction(outcome)

    def _judged(
        self,
        view: View,
        files: list[File],
        frames: list[Frame],
        glanced: dict[int, Glance],
        earlier: Earlier,
    ) -> list[Prediction]:
        pixels = [frame.pixels for frame in frames]
        looks = view.look(pixels, files[0].event, camera_seconds(files[:1])[0], glanced)
        looks = [
            replace(
                look,
                read_larger=partial(self.reader.larger, file, frame),
                earlier=earlier.get(file.id),
            )
            for look, file, frame in zip(looks, files, frames, strict=True)
        ]
        judged = map(_with_signs_of_people, self.judge(looks), looks)
        return [_targeted(prediction, self.judge.targets) for prediction in judged]


def _targeted(prediction: Prediction, targets: Sequence[int] | None) -> Prediction:
    if not targets or "probabilities" not in prediction.vectors:
        return prediction
    (score,) = target_scores(prediction.vectors["probabilities"][None], targets)
    return replace(prediction, target_score=score)


def _with_signs_of_people(prediction: Prediction, look: Look) -> Prediction:
    """Most models have no class for people, whom the report must still not show."""
    signs = signs_of_people(softmax(look.logits[None])[0])
    if signs < LEAST_SIGNS:
        return prediction
    vectors = {**prediction.vectors, SIGNS_VECTOR: np.array([signs], np.float32)}
    return replace(prediction, vectors=vectors)


def _with_a_prediction(outcome: Outcome) -> Outcome:
    """A file with nothing to judge gets one too, so that the next run passes it over."""
    if not outcome.predictions:
        outcome.problem = outcome.problem or "nothing in it decodes"
        outcome.predictions.append((0, 0.0, Prediction(Verdict.UNSURE, "nothing to judge")))
    return outcome
