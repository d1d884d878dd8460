"""Make a probe that learnt from a project's labels that project's model, as one change."""

from collections.abc import Sequence
from pathlib import Path

from wildsift.catalog import applications, changes, settings
from wildsift.catalog.applications import Application, Earlier
from wildsift.catalog.database import Catalog
from wildsift.catalog.settings import Choices, ChosenModel
from wildsift.catalog.species import SpeciesList
from wildsift.learn.naming import as_classes
from wildsift.learn.probe.model import Probe
from wildsift.learn.probe.store import embedding_model, rescore
from wildsift.models.saved import load_if_whole, write_model

PROBE_FILE = "probe.wildsift"
"""The latest probe of a review, which every retraining replaces."""

APPLIED_FILE = "applied.wildsift"
"""The probe that was last used for verdicts."""

COPY_FILE = "remembered.wildsift"
"""The project's copy of the model that its last run was given."""

EARLIER_FOLDER = "earlier-models"
"""What those two files held before, for undoing."""


def note_own_probe(catalog: Catalog, probe: Probe) -> None:
    """Note that `probe` learnt from this project's labels, whichever file it later comes from."""
    digest, known = probe.saved().digest(), settings.OWN_PROBES.get(catalog)
    if digest not in known:
        with catalog:
            settings.OWN_PROBES.set(catalog, [*known, digest])


def use_for_verdicts(catalog: Catalog, probe: Probe, tab: str = changes.COMMAND_TAB) -> int:
    """Give every embedded frame the probe's verdict, and have later runs keep to that probe.

    Returns the change's number. It is stored first, so that an interrupted one can be undone.
    """
    saved, model = probe.saved(), embedding_model(catalog)
    earlier = _present(catalog, model)
    with catalog:
        change = changes.add(catalog, tab, "use of the retrained model for verdicts")
        applications.add(catalog, Application(change, saved.digest(), earlier), model)
        # The next run drops the names that this probe lacks, and can tell the user.
        following = settings.NEXT_CHOICES.get(catalog)
        following["model"], following["find"] = _chosen(probe), earlier["find"]
        settings.NEXT_CHOICES.set(catalog, following)
        write_model(saved, catalog.project / APPLIED_FILE)
    give_verdicts(catalog, probe)
    return change


def give_verdicts(catalog: Catalog, probe: Probe) -> None:
    """Make the probe's results the project's. A detector that had a say keeps its veto."""
    box_model = settings.BOX_MODEL.get(catalog)
    if box_model is not None and box_model == settings.RUN_MODEL.get(catalog):
        with catalog:
            settings.VETO_MODEL.set(catalog, box_model)
    find = rescore_for(catalog, probe, settings.FIND.get(catalog))
    model = embedding_model(catalog)
    with catalog:
        settings.RUN_MODEL.set(catalog, model)
        settings.LEARNT_HERE.set(catalog, True)
        detection = settings.RESULTS_CHOICES.get(catalog)["detection"]
        settings.RESULTS_CHOICES.set(
            catalog, Choices(model=_chosen(probe), find=find, species=[], detection=detection)
        )


def rescore_for(catalog: Catalog, probe: Probe, wanted: Sequence[str]) -> list[str]:
    """Rescore the embeddings, ranked by those `wanted` names that it can find. Returns those."""
    aliases = SpeciesList(catalog).aliases()
    find = [name for name in wanted if probe.can_find(name, aliases)]
    rescore(catalog, probe, as_classes(probe.classes, find, aliases))
    return find


def kept_path(project: Path, digest: str) -> Path:
    return project / EARLIER_FOLDER / f"{digest}.wildsift"


def _chosen(probe: Probe) -> ChosenModel:
    return ChosenModel(source="review", name=APPLIED_FILE, digest=probe.saved().digest())


def _present(catalog: Catalog, embedder: int) -> Earlier:
    """The settings as they stand, with a copy of each model file that may be replaced."""
    run_model, files = settings.RUN_MODEL.get(catalog), {}
    for name in (APPLIED_FILE, COPY_FILE):
        if saved := load_if_whole(catalog.project / name):
            files[name] = saved.digest()
            write_model(saved, kept_path(catalog.project, files[name]))
    return Earlier(
        run_model=applications.stored_model(catalog, run_model),
        veto_model=applications.stored_model(catalog, settings.VETO_MODEL.get(catalog)),
        learnt_here=settings.LEARNT_HERE.get(catalog),
        find=settings.FIND.get(catalog),
        results_choices=settings.RESULTS_CHOICES.get(catalog),
        next_choices=settings.NEXT_CHOICES.get(catalog),
        files=files,
        rescored=run_model == embedder,
    )
