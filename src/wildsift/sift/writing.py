"""Store what the pass over the frames gives, as it comes."""

import time
from collections.abc import Sequence
from contextlib import closing

from wildsift.catalog import files, identity, predictions, sifts
from wildsift.catalog.database import Catalog
from wildsift.catalog.thumbnails import POSTER, Thumbnails, frame_key
from wildsift.sift.judge import Judge
from wildsift.sift.reading import Outcome

COMMIT_EVERY_SECONDS = 1.0


class Writer:
    """Stores whole bursts in short transactions, so that a review can go on beside the run.

    Bursts come deployment by deployment. If it `finishes`, each is then complete.
    """

    def __init__(self, catalog: Catalog, model: int, judge: Judge, *, finishes: bool) -> None:
        self._catalog, self._model, self._judge, self._finishes = catalog, model, judge, finishes
        self._deployment: int | None = None
        self._waiting: list[Outcome] = []
        self._finished: set[int] = set()
        self._committed_at = time.monotonic()
        self.file_count = 0

    def add(self, deployment: int, burst: Sequence[Outcome]) -> None:
        if self._deployment not in (None, deployment):
            self._commit()
            self.finish(self._deployment)
        self._deployment = deployment
        self._waiting += burst
        self.file_count += len(burst)
        if time.monotonic() - self._committed_at > COMMIT_EVERY_SECONDS:
            self._commit()

    def finish(self, deployment: int | None) -> None:
        if self._finishes and deployment is not None and deployment not in self._finished:
            with self._catalog:
                sifts.finish(self._catalog, self._model, deployment)
            self._finished.add(deployment)

    def close(self) -> None:
        """Keep what has been judged, also when the pass breaks off."""
        self._commit()

    def _commit(self) -> None:
        outcomes, self._waiting = self._waiting, []
        if outcomes and self._deployment is not None:
            numbers = [outcome.file.burst for outcome in outcomes]
            bursts = range(min(numbers), max(numbers) + 1)
            with self._catalog:
                for outcome in outcomes:
                    _store(self._catalog, self._model, outcome)
                self._judge.keep_up(self._catalog, self._model, self._deployment, bursts)
            _keep_posters(self._catalog, outcomes)
        self._committed_at = time.monotonic()


def _store(catalog: Catalog, model: int, outcome: Outcome) -> None:
    file_id = outcome.file.id
    files.set_decoded(
        catalog,
        file_id,
        outcome.hashes,
        outcome.problem,
        outcome.frame_rate,
        outcome.duration_seconds,
    )
    if outcome.unread:
        files.mark_unread(catalog, file_id)
    for number, offset_seconds, prediction in outcome.predictions:
        frame = predictions.frame_id(catalog, file_id, number, offset_seconds)
        predictions.add(catalog, model, frame, prediction)


def _keep_posters(catalog: Catalog, outcomes: Sequence[Outcome]) -> None:
    if posters := [(each.file.id, *each.poster) for each in outcomes if each.poster]:
        with closing(Thumbnails(catalog.project)) as cache:
            for file_id, offset_seconds, jpeg in posters:
                content_hash = identity.stored(catalog, file_id).content_hash
                cache.put(frame_key(content_hash, offset_seconds), POSTER, jpeg)
