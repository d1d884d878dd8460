"""Make a probe that learnt from a project's labels that project's model."""

from wildsift.catalog import settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.settings import Choices, ChosenModel
from wildsift.catalog.species import SpeciesList
from wildsift.learn.naming import as_classes, learnt_targets
from wildsift.learn.probe.model import Probe
from wildsift.learn.probe.store import embedding_model, rescore
from wildsift.models.saved import write_model

PROBE_FILE = "probe.wildsift"
"""The latest probe of a review, which every retraining replaces."""

APPLIED_FILE = "applied.wildsift"
"""The probe that was last used for verdicts."""


def note_own_probe(catalog: Catalog, probe: Probe) -> None:
    """Note that `probe` learnt from this project's labels, whichever file it later comes from."""
    digest, known = probe.saved().digest(), settings.OWN_PROBES.get(catalog)
    if digest not in known:
        with catalog:
            settings.OWN_PROBES.set(catalog, [*known, digest])


def use_for_verdicts(catalog: Catalog, probe: Probe) -> None:
    """Give every embedded frame the probe's verdict, and have later runs keep to that probe.

    If a detector had a say in the present results, it keeps its veto.
    """
    box_model = settings.BOX_MODEL.get(catalog)
    if box_model is not None and box_model == settings.RUN_MODEL.get(catalog):
        with catalog:
            settings.VETO_MODEL.set(catalog, box_model)
    wanted, aliases = settings.FIND.get(catalog), SpeciesList(catalog).aliases()
    find = learnt_targets(probe.classes, wanted, aliases)
    saved = probe.saved()
    chosen = ChosenModel(source="review", name=APPLIED_FILE, digest=saved.digest())
    rescore(catalog, probe, as_classes(probe.classes, find, aliases))
    write_model(saved, catalog.project / APPLIED_FILE)
    model = embedding_model(catalog)
    with catalog:
        settings.RUN_MODEL.set(catalog, model)
        settings.LEARNT_HERE.set(catalog, True)
        detection = settings.RESULTS_CHOICES.get(catalog)["detection"]
        settings.RESULTS_CHOICES.set(
            catalog, Choices(model=chosen, find=find, species=[], detection=detection)
        )
        # The next run drops the names that this probe lacks, and can tell the user.
        following = settings.NEXT_CHOICES.get(catalog)
        following["model"], following["find"] = chosen, wanted
        settings.NEXT_CHOICES.set(catalog, following)
