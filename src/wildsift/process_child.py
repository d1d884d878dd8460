"""A worker process. It ends when its parent closes the pipes, or dies."""

import os
import pickle
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import cloudpickle

from wildsift import children
from wildsift.parallel import core_count, once, one_thread_each


class Key(NamedTuple):
    """Stands for a held value among a task's arguments."""

    number: int


class Request(NamedTuple):
    """`new` has the held values that the process lacks, and `kept` all that it may yet need."""

    number: int
    task: partial[Any]
    new: dict[int, partial[Any]]
    kept: list[int]


def serve() -> None:
    requests, answers = children.own_pipes()
    threads, answering = ThreadPoolExecutor(core_count() + 1), threading.Lock()
    held: dict[int, Callable[[], Any]] = {}

    def answer(number: int, work: Callable[[], Any]) -> None:
        try:
            message = pickle.dumps((number, work(), None), pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            error.add_note(f"In a worker process: {traceback.format_exc()}")
            message = cloudpickle.dumps((number, None, error))
        with answering:
            answers.write(message)
            answers.flush()

    with one_thread_each():
        while True:
            request: Request = pickle.load(requests)
            held = {key: value for key, value in held.items() if key in request.kept}
            for key, task in request.new.items():
                held[key] = once(_with_values(task, held))
            threads.submit(answer, request.number, _with_values(request.task, held))


def _with_values(task: partial[Any], held: dict[int, Callable[[], Any]]) -> Callable[[], Any]:
    """The held values are looked up now, and made by the first thread that comes to need them."""
    makers = {each: held[each.number] for each in task.args if isinstance(each, Key)}
    return lambda: task.func(*(makers[a]() if isinstance(a, Key) else a for a in task.args))


def main() -> None:
    try:
        serve()
    finally:
        os._exit(0)  # the parent has gone, so no thread's work is wanted
