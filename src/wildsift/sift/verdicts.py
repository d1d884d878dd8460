"""From the evidence on a frame to its verdict. In doubt, the answer is `unsure`."""

import math
from dataclasses import dataclass, replace

from wildsift.records import Verdict
from wildsift.sift.background import References


@dataclass(frozen=True)
class Evidence:
    """What is known of a frame without labels. None means that it could not be measured."""

    detail: float  # spread of log brightness
    dated: bool
    motion: float | None  # peak change from the burst's median
    unfamiliarity: float | None  # median novelty against the camera's other events
    standout: float | None  # peak novelty above its surroundings
    lasting_standout: float | None  # the same, against events long before or after
    lasting_days: float  # how long
    independent: bool  # the background comes from enough other days
    others_moved: bool = False  # some other frame of the burst differs from this one
    vacated: bool = False  # ...and those show an animal where this one shows background


@dataclass(frozen=True)
class Rule:
    """Thresholds, chosen on the odd days of the California camera (docs/figures.md)."""

    min_detail: float = 0.05  # a failed flash or a covered lens shows less; dim nights show 0.2
    still: float = 0.07  # above sensor noise, below a camouflaged squirrel
    moving: float = 0.3  # above sun flecks and swaying plants
    familiar: float = 0.4  # nine in ten empty frames are below; an animal at the lens is above
    plain: float = 0.24  # 99% of motionless animals pasted at 0.25-2% of the frame are above
    plain_lasting: float = 0.28  # 95% of them are, against references 10 days away
    settled: float = 0.2  # all of them are
    plain_vacated: float = 0.31  # looser: the frames that are kept show the same scene
    striking: float = 0.4  # few empty frames are above
    no_background: float = 0.6  # other events say nothing of a frame this unlike them


RULE = Rule()


def decide(evidence: Evidence, rule: Rule = RULE) -> tuple[Verdict, str]:
    """The verdict and the reason for it."""
    motion, standout = evidence.motion or 0, evidence.standout or 0
    if motion >= rule.moving:
        return Verdict.OCCUPIED, "something moved during the burst"
    if standout >= rule.striking and (evidence.motion is None or motion >= rule.still):
        return Verdict.OCCUPIED, "something stands out from the camera's background"
    if doubt := _doubt(evidence, rule):
        return Verdict.UNSURE, doubt
    if evidence.vacated:
        return Verdict.EMPTY, "the animal of this burst is out of view"
    return Verdict.EMPTY, "nothing moved, and it matches the camera's other days"


def _doubt(evidence: Evidence, rule: Rule) -> str | None:
    if evidence.detail < rule.min_detail:
        return "too dark or blank to see anything"
    if not evidence.dated:
        return "no capture time, so no burst to compare with"
    if evidence.motion is None:
        return "a single shot cannot show that nothing moved"
    if evidence.motion >= rule.still:
        return "slight movement during the burst"
    if not evidence.independent or evidence.unfamiliarity is None or evidence.standout is None:
        return "too few events on other days to know the background"
    if evidence.unfamiliarity >= rule.familiar:
        return "the whole view differs from the camera's other days"
    if evidence.others_moved and not evidence.vacated:
        return "what moved in the burst may be standing still here"
    if evidence.standout >= (rule.plain_vacated if evidence.vacated else rule.plain):
        return "part of the view differs from the camera's other days"
    if evidence.vacated:
        return None
    if evidence.lasting_standout is None or evidence.lasting_standout >= rule.plain_lasting:
        return "something may have been resting here for days"
    return None


def is_settled(evidence: Evidence, rule: Rule = RULE) -> bool:
    """Whether the frame plainly holds no animal that has been resting there for days."""
    far_enough = evidence.lasting_days >= References.long_stay_days
    lasting = evidence.lasting_standout
    return far_enough and lasting is not None and lasting < rule.settled


def occupied_score(evidence: Evidence) -> float:
    """From 0 to 1, where 0.5 is no evidence either way.

    The weights are half those of a logistic fit on the data behind `Rule`, since one camera's
    fit is overconfident on others.
    """
    logit = 0.0
    if evidence.motion is not None:
        logit += 2 * math.log(max(evidence.motion, 0.04) / 0.2)
    if evidence.standout is not None and evidence.unfamiliarity is not None:
        logit += 5.5 * (evidence.standout - 0.3) + 1.4 * (evidence.unfamiliarity - 0.3)
    return 1 / (1 + math.exp(-logit))


@dataclass(frozen=True)
class Vacating:
    """How a still frame shows that the animal in the rest of its burst is not in it."""

    gain: float = 0.1  # where another frame moved, that frame is this much more novel
    loss: float = 0.2  # and nowhere this much less, as it would be had the animal left from there


@dataclass(frozen=True)
class Departed:
    """Looser limits than `Rule`'s, for a frame beside those that plainly show an animal.

    Its burst is kept in any case. In a burst with no animal, these would lose small ones.
    """

    motion: float = 0.25  # the plants that an animal has brushed still sway
    standout: float = 0.36


def may_have_departed(evidence: Evidence, rule: Rule = RULE) -> bool:
    """Whether only slight movement or a slight difference keeps a frame from being empty."""
    if evidence.motion is None or evidence.motion >= Departed.motion:
        return False
    looser = replace(rule, plain_vacated=Departed.standout)
    return _doubt(replace(evidence, motion=0, vacated=True), looser) is None
