"""Join the calls that wait for a GPU into one, since it does a batch as fast as one item."""

import threading
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from wildsift.records import Floats

if TYPE_CHECKING:
    from wildsift.models.engine import Engine

MAX_JOINED_BYTES = 16_000_000  # of input: 100 pictures at 224 px, or five survey tiles

_Call = tuple[NDArray[Any], Future[tuple[Floats, ...]]]


def joining(engine: "Engine") -> "Engine":
    """`engine`, run once for all the batches of one shape that arrive while it is busy.

    No call waits for others to arrive.
    """
    waiting: list[_Call] = []
    listing, turn = threading.Lock(), threading.Lock()

    def run(batch: NDArray[Any]) -> tuple[Floats, ...]:
        own: _Call = (batch, Future())
        with listing:
            waiting.append(own)
        with turn:
            if not own[1].done():
                with listing:
                    calls = _take(waiting, own)
                _answer(engine, calls)
        return own[1].result()

    return run


def _take(waiting: list[_Call], own: _Call) -> list[_Call]:
    taken, left, size_bytes = [own], [], own[0].nbytes
    for call in waiting:
        if call is own:
            continue
        fits = size_bytes + call[0].nbytes <= MAX_JOINED_BYTES
        if fits and call[0].shape[1:] == own[0].shape[1:]:
            taken.append(call)
            size_bytes += call[0].nbytes
        else:
            left.append(call)
    waiting[:] = left
    return taken


def _answer(engine: "Engine", calls: list[_Call]) -> None:
    try:
        outputs = engine(np.concatenate([batch for batch, _ in calls]))
    except BaseException as error:
        for _, answer in calls:
            answer.set_exception(error)
        return
    start = 0
    for batch, answer in calls:
        answer.set_result(tuple(output[start : start + len(batch)] for output in outputs))
        start += len(batch)
