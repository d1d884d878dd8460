import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wildsift.models.batching import in_full_batches, joining


def test_waiting_calls_of_one_shape_are_joined_and_each_gets_its_own_rows():
    sizes = []

    def slow(batch):
        sizes.append(len(batch))
        time.sleep(0.05)
        return 2 * batch, batch.sum(1)

    batches = [np.full((1 + at % 3, 2 + at % 2), at, np.float32) for at in range(16)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(joining(slow), batches))
    for batch, (doubled, sums) in zip(batches, answers, strict=True):
        assert (doubled.tolist(), sums.tolist()) == ((2 * batch).tolist(), batch.sum(1).tolist())
    assert sum(sizes) == sum(map(len, batches))
    assert len(sizes) < len(batches)


def test_a_failure_reaches_its_caller_and_the_next_call_runs():
    engine = joining(lambda batch: (batch.reshape(1, 2),))
    with pytest.raises(ValueError, match="reshape"):
        engine(np.zeros((1, 3)))
    assert engine(np.ones((1, 2)))[0].tolist() == [[1, 1]]


@given(st.integers(1, 40), st.sampled_from([(3, 16), (600_000, 4), (3_000_000, 1)]))
def test_the_device_sees_one_batch_size_and_the_caller_no_padding(count, case):
    (item_bytes, size), sizes = case, []
    batch = np.broadcast_to(np.arange(1, count + 1, dtype=np.uint8)[:, None], (count, item_bytes))
    (firsts,) = in_full_batches(lambda part: sizes.append(len(part)) or (part[:, 0],))(batch)
    assert firsts.tolist() == list(range(1, count + 1))
    assert sizes == [size] * -(-count // size)
