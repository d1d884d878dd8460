"""What a run will apply: the options that it is given, and for the rest what the project had."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from wildsift.catalog import settings
from wildsift.catalog.database import CATALOG_FILE, Catalog, open_catalog
from wildsift.catalog.settings import Choices, ChosenDetector, ChosenModel
from wildsift.catalog.species import Aliases, SpeciesList
from wildsift.errors import ModelError
from wildsift.formats.species_lists import read_scientific_names, read_species
from wildsift.learn.naming import as_classes
from wildsift.models import any_name
from wildsift.models.bundles import download_named
from wildsift.models.saved import SavedModel
from wildsift.progress import Progress
from wildsift.run.field_models import Detection, pretrained_judge
from wildsift.run.kinds import RealFrames, kind_of
from wildsift.run.model_choice import (
    LoadedModel,
    anchored,
    given_model,
    keep_copy,
    remembered_model,
)
from wildsift.sift.default_judge import DefaultJudge
from wildsift.sift.judge import Judge
from wildsift.sift.naming import Namer

NONE = "none"
"""The value with which an option goes back to its default."""


@dataclass(frozen=True)
class Options:
    """As `run` takes them. None stands for what the project remembers."""

    find: Sequence[str] | str | None
    model: Path | str | None
    species: Sequence[str] | Path | str | None
    detection: Detection | Literal["none"] | None
    quick: bool = False


@dataclass(frozen=True)
class Plan:
    """Options that fit together. `notes` tell the user what could not stay as it was."""

    chosen: ChosenModel | None
    model: SavedModel | str | None
    find: list[str]
    species: list[str]
    detection: Detection | None
    notes: tuple[str, ...] = ()
    aliases: Aliases = field(default_factory=dict)
    quick: bool = False
    scientific_names: Mapping[str, str] = field(default_factory=dict)

    @property
    def detects_apart(self) -> bool:
        """Whether the detector has a pass of its own, and only a veto over the model.

        A probe from review is applied as it was there, to stored embeddings, so that running
        again changes no verdict and shows the detector no frame twice.
        """
        from_review = self.chosen is not None and self.chosen["source"] == "review"
        return from_review and self.detection is not None

    def choices(self) -> Choices:
        detection = None
        if self.detection:
            detection = ChosenDetector(
                detector=self.detection.detector,
                every_frame=self.detection.every_frame,
                side_px=self.detection.side_px,
            )
        return Choices(model=self.chosen, find=self.find, species=self.species, detection=detection)

    def remember(self, catalog: Catalog) -> None:
        """Make this the plan of the next run that is given no options."""
        keep_copy(self.model, catalog.project)
        with catalog:
            settings.NEXT_CHOICES.set(catalog, self.choices())
            settings.LISTED_SCIENTIFIC_NAMES.set(catalog, dict(self.scientific_names))

    def judge(self, real_frames: RealFrames, project: Path | None) -> Judge:
        """The judge of a pass over the frames. A `project` keeps what the detector has seen."""
        judge = self.model_judge(real_frames)
        if self.detection:
            judge = self.detection.around(judge, project)
        return judge.in_project()

    def model_judge(self, real_frames: RealFrames) -> Judge:
        if isinstance(self.model, str):
            return pretrained_judge(self.model, self.find, self.species, real_frames)
        if self.model is None:
            return DefaultJudge(self.find, self.species, self.quick, self.scientific_names)
        if self.species:
            raise ModelError("A saved model names its own classes; leave out --species.")
        if (load := kind_of(self.model).judge) is None:
            raise ModelError(
                f"This model is of the kind '{self.model.kind}', which `run` cannot apply; "
                "for aerial images use `wildsift survey detect`."
            )
        find = as_classes(self.model.card.get("classes", []), self.find, self.aliases)
        return load(self.model, find, real_frames)


def plan_run(options: Options, project: Path, progress: Progress) -> Plan:
    """Settle every option, and raise a `ModelError` before any work if they cannot be applied.

    Remembered names that the model lacks are dropped, with a note. Given ones are refused.
    """
    earlier, aliases, scientific_names = _remembered(project)
    if isinstance(options.species, Path):
        scientific_names = read_scientific_names(options.species)
    elif options.species is not None:
        scientific_names = {}
    if options.model is None:
        loaded = remembered_model(earlier["model"], project)
    elif _is_none(options.model):
        loaded = LoadedModel()
    else:
        loaded = given_model(options.model, project)
    plan = Plan(
        chosen=loaded.chosen,
        model=loaded.model,
        find=earlier["find"] if options.find is None else _names(options.find),
        species=earlier["species"] if options.species is None else _names(options.species),
        detection=_detection(options.detection, earlier["detection"]),
        notes=(loaded.note,) if loaded.note else (),
        aliases=aliases,
        quick=options.quick,
        scientific_names=scientific_names,
    )
    if plan.quick and (plan.model is not None or plan.detection):
        raise ModelError(
            "--quick is the default model's first pass; leave it out, "
            f"or add --model {NONE} --detector {NONE}."
        )
    download_named([plan.model, plan.detection and plan.detection.detector], progress)
    if _fault(plan):
        plan = _fitted(plan, options)
    if plan.detection:
        _check_detector(plan.detection, is_remembered=options.detection is None)
    return _with_larger_network(plan, progress) if plan.model is None else plan


def _with_larger_network(plan: Plan, progress: Progress) -> Plan:
    """Fetch it if a name needs it, and say which."""
    names = [each.name for each in Namer(plan.find, plan.species, plan.scientific_names).lacking]
    if not names:
        return plan
    if not plan.quick:
        try:
            any_name.fetch(progress, names)
        except ModelError as error:
            raise ModelError(
                f"A larger network is needed for {', '.join(names)}. {error}"
            ) from error
    note = (
        f"The default network cannot tell {', '.join(names)} from other animals, so a larger and "
        f"slower one ({any_name.DOWNLOAD_SIZE}) helps in a full run. Check its names with care."
    )
    return replace(plan, notes=(*plan.notes, note))


def _remembered(project: Path) -> tuple[Choices, Aliases, dict[str, str]]:
    if not (project / CATALOG_FILE).exists():
        return settings.NO_CHOICES, {}, {}
    with open_catalog(project, job=True) as catalog:
        return (
            settings.NEXT_CHOICES.get(catalog),
            SpeciesList(catalog).aliases(),
            settings.LISTED_SCIENTIFIC_NAMES.get(catalog),
        )


def _is_none(value: object) -> bool:
    return isinstance(value, str) and value.strip().casefold() == NONE


def _names(given: Sequence[str] | Path | str) -> list[str]:
    if isinstance(given, Path):
        return read_species(given)
    names = [given] if isinstance(given, str) else list(given)
    return [] if len(names) == 1 and _is_none(names[0]) else names


def _detection(
    given: Detection | Literal["none"] | None, earlier: ChosenDetector | None
) -> Detection | None:
    if given is None:
        return Detection(**earlier) if earlier else None
    detection = Detection(given) if isinstance(given, str) else given
    if _is_none(detection.detector):
        return None
    return replace(detection, detector=anchored(str(detection.detector)))


def _fault(plan: Plan) -> ModelError | None:
    """Why the model cannot be applied with the plan's names, if it cannot."""
    try:
        plan.model_judge(real_frames=list)
    except ModelError as error:
        return error
    return None


def _fitted(plan: Plan, options: Options) -> Plan:
    """`plan` without the remembered names that its model refuses."""
    if fault := _fault(replace(plan, find=[], species=[])):
        if options.model is None and plan.chosen:
            raise _unusable("--model", plan.chosen["name"], fault) from fault
        raise fault
    if options.species is None and plan.species and _fault(replace(plan, find=[])):
        note = "The remembered --species does not fit this model, and is dropped."
        plan = replace(plan, species=[], notes=(*plan.notes, note))
    if fault := _fault(replace(plan, find=[])):
        raise fault
    if options.find is None and _fault(plan):
        known = [name for name in plan.find if not _fault(replace(plan, find=[name]))]
        lacking = ", ".join(name for name in plan.find if name not in known)
        note = f"This model cannot find {lacking}, which is dropped from the remembered --find."
        plan = replace(plan, find=known, notes=(*plan.notes, note))
    if fault := _fault(plan):
        raise fault
    return plan


def _check_detector(detection: Detection, is_remembered: bool) -> None:
    try:
        detection.load(project=None)
    except ModelError as error:
        if is_remembered:
            raise _unusable("--detector", detection.detector, error) from error
        raise


def _unusable(option: str, name: str, fault: ModelError) -> ModelError:
    cause = str(fault).partition(";")[0].rstrip(".")
    return ModelError(
        f"This project uses {option} {name}, which fails now ({cause}); "
        f"give {option} again, or go without by {option} {NONE}."
    )
