"""Undo the use of a probe for verdicts. Each step can be done again after an interruption."""

from wildsift.catalog import applications, embeddings, models, settings
from wildsift.catalog.applications import Application, Earlier
from wildsift.catalog.database import Catalog
from wildsift.catalog.settings import Choices
from wildsift.errors import WildsiftError
from wildsift.learn.probe.applying import (
    APPLIED_FILE,
    COPY_FILE,
    EARLIER_FOLDER,
    kept_path,
    rescore_for,
)
from wildsift.learn.probe.model import Probe
from wildsift.learn.probe.store import embedding_model
from wildsift.models.saved import load_if_whole, write_model

_REPLACED = "A later run or import gave the present results, and they stay."
_LOST = "The earlier results are no longer stored; `wildsift run` computes them again."
_OUTDATED = (
    "The earlier results lack what was run since; `wildsift run` brings them up to date. "
    "Until then, files that they do not cover are unsure."
)


def withdraw(catalog: Catalog, change: int) -> list[str]:
    """Put back the results and the model that a change replaced. Returns notes for the user."""
    *older, application = applications.standing(catalog)
    if application.change != change:
        raise WildsiftError(
            f"Another model was used for verdicts since; undo change {application.change} first."
        )
    is_replaced = not (_gave_results(catalog, application) or _is_midway(catalog, application))
    notes = [_REPLACED] if is_replaced else _restore_results(catalog, application)
    _restore_next_run(catalog, application)
    needed = {
        kept_path(catalog.project, digest)
        for each in (*older, application)
        for digest in each.earlier["files"].values()
    }
    for path in set((catalog.project / EARLIER_FOLDER).glob("*.wildsift")) - needed:
        path.unlink()
    return notes


def in_force(catalog: Catalog) -> int | None:
    """The change whose probe gave the present results, if there is one."""
    latest = applications.standing(catalog)[-1:]
    return next((each.change for each in latest if _gave_results(catalog, each)), None)


def _gave_results(catalog: Catalog, application: Application) -> bool:
    head = models.head(catalog, settings.RUN_MODEL.get(catalog)) or ""
    is_chosen = _is_chosen(settings.RESULTS_CHOICES.get(catalog), application)
    return is_chosen and head.startswith(application.digest)


def _is_chosen(choices: Choices, application: Application) -> bool:
    chosen = choices["model"]
    if chosen is None:
        return False
    return chosen["source"] == "review" and chosen["digest"] == application.digest


def _is_midway(catalog: Catalog, application: Application) -> bool:
    """Whether the change, or its undoing, may have been interrupted."""
    model, earlier = settings.RUN_MODEL.get(catalog), application.earlier
    if model != applications.id_of(catalog, earlier["run_model"]):
        return False
    choices = settings.RESULTS_CHOICES.get(catalog)
    if earlier["rescored"] and _is_chosen(choices, application):
        return True
    return choices == earlier["results_choices"]


def _restore_results(catalog: Catalog, application: Application) -> list[str]:
    earlier, embedder = application.earlier, embedding_model(catalog)
    model, choices = applications.id_of(catalog, earlier["run_model"]), earlier["results_choices"]
    choices, present = choices.copy(), settings.RESULTS_CHOICES.get(catalog)
    if model is None:
        return [_LOST]
    if earlier["rescored"]:
        if (probe := _earlier_probe(catalog, earlier)) is None:
            return [_LOST]
        rescore_for(catalog, probe, earlier["find"])  # under the present veto
        choices["detection"] = present["detection"]
    with catalog:
        if not earlier["rescored"]:
            settings.VETO_MODEL.set(catalog, applications.id_of(catalog, earlier["veto_model"]))
            applications.restore_flags(catalog, application.change, embedder)
        settings.RUN_MODEL.set(catalog, model)
        settings.LEARNT_HERE.set(catalog, earlier["learnt_here"])
        settings.FIND.set(catalog, earlier["find"])
        settings.RESULTS_CHOICES.set(catalog, choices)
    is_current = (
        embeddings.is_complete(catalog, model)
        and applications.stored_model(catalog, model) == earlier["run_model"]
        and choices["detection"] == present["detection"]
    )
    return [] if is_current else [_OUTDATED]


def _earlier_probe(catalog: Catalog, earlier: Earlier) -> Probe | None:
    """From the copy that was kept, or else from where the user has it."""
    chosen = earlier["results_choices"]["model"]
    if not (chosen and chosen["digest"]):
        return None
    for path in (kept_path(catalog.project, chosen["digest"]), catalog.project / chosen["name"]):
        if (saved := load_if_whole(path)) and saved.digest() == chosen["digest"]:
            return Probe.of(saved)
    return None


def _restore_next_run(catalog: Catalog, application: Application) -> None:
    """What the user has asked of `run` since stays. Names that the probe lacked come back."""
    earlier, following = application.earlier, settings.NEXT_CHOICES.get(catalog)
    if not _is_chosen(following, application):
        return
    for name in (APPLIED_FILE, COPY_FILE):
        digest = earlier["files"].get(name)
        if digest and (saved := load_if_whole(kept_path(catalog.project, digest))):
            write_model(saved, catalog.project / name)
    following["model"] = earlier["next_choices"]["model"]
    following["species"] = earlier["next_choices"]["species"]
    if set(following["find"]) <= set(earlier["find"]):
        following["find"] = earlier["next_choices"]["find"]
    with catalog:
        settings.NEXT_CHOICES.set(catalog, following)
    if APPLIED_FILE not in earlier["files"]:
        (catalog.project / APPLIED_FILE).unlink(missing_ok=True)
