from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wildsift.sift.verdicts import Evidence, decide, is_settled, occupied_score

CLEAR = Evidence(
    detail=0.5,
    dated=True,
    motion=0.02,
    unfamiliarity=0.1,
    standout=0.1,
    lasting_standout=0.1,
    lasting_days=10,
    independent=True,
)


def test_a_still_familiar_burst_is_empty():
    assert decide(CLEAR)[0] == "empty" and is_settled(CLEAR) and occupied_score(CLEAR) < 0.1


@pytest.mark.parametrize(
    ("thin", "words"),
    [
        ({"motion": None}, "single shot"),
        ({"dated": False}, "no capture time"),
        ({"independent": False}, "too few events"),
        ({"unfamiliarity": 0.7}, "whole view"),
        ({"detail": 0.0}, "too dark"),
        ({"lasting_standout": 0.5}, "resting"),
        ({"lasting_standout": None}, "resting"),
        ({"others_moved": True}, "standing still"),
        ({"standout": 0.6}, "part of the view"),
    ],
)
def test_thin_evidence_is_unsure_with_its_reason(thin, words):
    verdict, reason = decide(replace(CLEAR, **thin))
    assert verdict == "unsure" and words in reason


def test_a_short_deployment_cannot_rule_out_a_resting_animal():
    assert not is_settled(replace(CLEAR, lasting_days=4))


@given(*[st.floats(0, 1)] * 4, st.booleans())
def test_more_change_never_makes_a_frame_emptier(motion, standout, more_motion, more, vacated):
    calm = replace(CLEAR, motion=motion, standout=standout, vacated=vacated)
    busy = replace(calm, motion=motion + more_motion, standout=standout + more)
    assert 0 <= occupied_score(calm) <= occupied_score(busy) <= 1
    assert decide(busy)[0] != "empty" or decide(calm)[0] == "empty"
