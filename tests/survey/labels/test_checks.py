import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wildsift.survey.labels.checks import is_marked


@given(st.lists(st.booleans(), max_size=25), st.integers(0, 99), st.booleans())
def test_each_mark_in_a_tight_herd_answers_its_own_detection_alone(marked, seed, clicks):
    marked = np.array(marked, bool)
    centres = np.float32([(30 * (n % 5), 30 * (n // 5)) * 2 for n in range(len(marked))])
    detected = centres.reshape(-1, 4) + np.float32([-25, -25, 25, 25])
    slips = np.tile(np.random.default_rng(seed).uniform(-7, 7, (len(marked), 2)), 2)
    marks = ((centres.reshape(-1, 4) if clicks else detected) + slips).astype(np.float32)
    assert is_marked(detected, marks[marked]).tolist() == marked.tolist()
