"""Learn from a review's labels in the background."""

from wildsift.project.browsing import Browser
from wildsift.results.table import refresh_results
from wildsift.review.audit import Audit, Drawing
from wildsift.review.history import Undone
from wildsift.review.learner import LearningStatus, Pace, Scheduler
from wildsift.review.proposal import Proposal

__all__ = ["Learner", "LearningStatus", "Pace", "Proposal", "refresh_results"]


class Learner:
    """Keeps a browser's model and queue, and `results.csv`, in step with the labels.

    Retraining only reorders the queue. Verdicts change when a person asks for it, by `apply`.
    Unless `automatic`, it embeds and retrains only when asked.
    """

    def __init__(
        self,
        browser: Browser,
        automatic: bool = True,
        pace: Pace | None = None,
        paused: bool = False,
    ) -> None:
        self._scheduler = Scheduler(browser, automatic, pace or Pace(), paused)

    @property
    def status(self) -> LearningStatus:
        """What it is doing, its latest model's card, and what has gone wrong."""
        return self._scheduler.status

    def ask(self, apply: bool = False) -> None:
        """Retrain as soon as can be. With `apply`, the new model then gives the verdicts."""
        self._scheduler.ask(apply)

    def propose(self, tab: str = "") -> Proposal:
        """Retrain, and say what using that model for verdicts would change. Nothing does yet."""
        return self._scheduler.propose(tab)

    def accept(self, digest: str, tab: str = "") -> int:
        """Use the very model that the tab was last shown. Returns the number of that change."""
        return self._scheduler.accept(tab, digest)

    def undo(self, change: int | None = None, tab: str = "") -> Undone | None:
        """Take back a change, by default the tab's last. The queue follows any new verdicts."""
        return self._scheduler.undo(tab, change)

    def draw_audit(self, wanted: Drawing) -> Audit:
        """Draw a sample while no verdict is changing."""
        return self._scheduler.draw_audit(wanted)

    def pause(self) -> None:
        """Leave the project's lock, its tables and most of the cores to a job, until `resume`."""
        self._scheduler.pause()

    def resume(self) -> None:
        self._scheduler.resume()

    def close(self) -> None:
        """Stop learning, and leave `results.csv` with every label."""
        self._scheduler.close()
