"""What the readers of other tools' files give."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import Any

from wildsift.errors import FormatError
from wildsift.formats.details import total_count
from wildsift.formats.labels import COUNTED_NAME, Matching, match_files
from wildsift.formats.tables import Table
from wildsift.formats.traps.stations import Placement
from wildsift.formats.traps.taxonomy import covered, is_known, taxon
from wildsift.media.cameras import camera_folder
from wildsift.records import NO_DETAILS, Details, Label, Observation, Prediction


@dataclass(slots=True)
class Medium:
    """A photo or video as another tool lists it.

    `observations` are people's. `predictions` are a model's, by frame number, and `class_scores`
    its best score for each class. Where those come from several boxes or ranks, `score_sets` has
    them in sets whose scores can be added. `rows` is what Camtrap DP says besides. A medium that
    `replaces_event` stands for its whole event, and one that `is_unedited_export` only sums up
    labels that wildsift held. `corrected_guesses` has what a person put in place of each.
    """

    file: str
    deployment: str = ""
    taken_at: datetime | None = None
    size_wh: tuple[int, int] | None = None
    observations: list[Observation] = field(default_factory=list)
    predictions: dict[int, Prediction] = field(default_factory=dict)
    class_scores: dict[str, float] = field(default_factory=dict)
    score_sets: tuple[dict[str, float], ...] = ()
    frame_rate: float | None = None
    rows: dict[str, Any] | None = None
    replaces_event: bool = False
    is_unedited_export: bool = False
    corrected_guesses: dict[str, Observation] = field(default_factory=dict)

    @property
    def labels(self) -> dict[str, int | None]:
        """Each name that people gave, with its count."""
        return {
            name: total_count(each for each in self.observations if each.name == name)
            for name in dict.fromkeys(each.name for each in self.observations)
        }

    def add_label(
        self, name: str, count: int | None = None, details: Details = NO_DETAILS, observer: str = ""
    ) -> None:
        """An observer's rows for one species add up, unless their details differ."""
        if (count or 0) >= 2**53:  # as in a table's own counts
            raise ValueError("its count is too large")
        for at, each in enumerate(self.observations):
            if (each.name, each.details, each.observer) == (name, details, observer):
                total = (each.count or 0) + (count or 0)
                self.observations[at] = each._replace(count=total or None)
                return
        self.observations.append(Observation(name, count or None, details, observer))

    def join_observers(self) -> None:
        """For formats in which a file's rows are one record, though several people wrote them."""
        observers = sorted({each.observer for each in self.observations})
        if len(observers) > 1:
            separate, self.observations = self.observations, []
            for name, count, details, _ in separate:
                self.add_label(name, count, details, "; ".join(filter(None, observers)))

    def labels_for(self, file: str) -> list[Label]:
        """People's labels, under the path that the file has in a project."""
        return [
            Label(file, name, count, details, observer, replaces_event=self.replaces_event)
            for name, count, details, observer in self.observations
        ]

    def score_of(self, names: Container[str]) -> float:
        """The summed score of some classes."""
        sets = self.score_sets or (self.class_scores,)
        return min(max(sum(each[name] for name in each if name in names) for each in sets), 1.0)


@dataclass
class Collection:
    """`taxa` has labels' scientific names, and `package` a Camtrap DP's own metadata.

    One that `is_from_wildsift` began as an export, and may have been edited since. `full_labels`
    has a model's classes as it writes them, with their taxonomy.
    """

    format: str
    media: list[Medium]
    placements: list[Placement] = field(default_factory=list)
    taxa: dict[str, str] = field(default_factory=dict)
    package: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)
    is_from_wildsift: bool = False
    full_labels: dict[str, str] = field(default_factory=dict)

    def add_class(self, label: str) -> str:
        """Note the taxonomy in a model's label, and give its common name."""
        name, scientific, _ = taxon(label)
        self.full_labels[name] = label
        if scientific:
            self.taxa[name] = scientific
        return name

    def class_names(self) -> list[str]:
        """The classes that a model's results mention."""
        return sorted({name for medium in self.media for name in medium.class_scores})

    def classes_of(self, find: Iterable[str]) -> set[str]:
        """The classes that the names to find cover: `lynx` is every class of that genus."""
        names = self.class_names()
        taxa = [taxon(self.full_labels.get(name, name)) for name in names]
        return {names[at] for name in find for at in covered(taxa, name)}

    def can_find(self, name: str) -> bool:
        """SpeciesNet knows more animals than one card's results mention."""
        return bool(self.classes_of([name])) or (bool(self.taxa) and is_known(name))

    def short_names(self) -> dict[str, str]:
        """Each file's bare name where no other has it, since folders are seldom named alike."""
        names = {
            medium.file: medium.file.replace("\\", "/").rpartition("/")[2] for medium in self.media
        }
        counts = Counter(names.values())
        return {file: name if counts[name] == 1 else file for file, name in names.items()}

    def labels(self) -> list[Label]:
        """People's labels, under short names."""
        short = self.short_names()
        return [label for medium in self.media for label in medium.labels_for(short[medium.file])]

    def match(
        self, files: Mapping[str, str | None], root_name: str, copies: Mapping[str, str]
    ) -> tuple[dict[str, Medium], Matching]:
        """The medium of each of `files` that has one, by its path or else by its short name.

        `files` gives each one's camera time.
        """
        media = {medium.file: medium for medium in self.media}
        # Matching changes a label's `file` to ours, so its `name` carries the other tool's path.
        rows = [Label(file, file) for file in media]
        by_path = match_files(rows, files, root_name=root_name, copies=copies, may_be_none=True)
        found = {row.file: media[row.name] for row in reversed(by_path.labels)}
        short = self.short_names()
        by_name = match_files(
            [Label(short[file], file) for file in by_path.unmatched],
            files,
            root_name=root_name,
            copies=copies,
            may_be_none=bool(found),
        )
        homes = defaultdict(set)  # For each of the other tool's folders, ours that hold its files.
        for row in by_path.labels:
            homes[_folder(row.name)].add(_folder(row.file))
        guessed, refused, namesakes = {}, [], []
        for row in by_name.labels:
            # A deleted photo's row must not pass to its namesake on another camera.
            strayed = not row.file.startswith(tuple(homes.get(_folder(row.name), [""])))
            if strayed or row.file in found:
                refused.append(row.name)
            elif _may_be_namesake(media[row.name], row.file, files.get(row.file)):
                namesakes.append(row)
            else:
                guessed[row.file] = media[row.name]
        found = guessed | found
        if namesakes and not found:
            raise FormatError(
                f"{namesakes[0].name} has the name of {namesakes[0].file}, but another folder, "
                "and no capture time shows that they are the same; if they are, name the "
                "folders alike."
            )
        refused += [row.name for row in namesakes]
        labels = [label for file, medium in found.items() for label in medium.labels_for(file)]
        return found, replace(
            by_name,
            labels=labels,
            unmatched=by_name.unmatched + refused,
            ambiguous=by_path.ambiguous | by_name.ambiguous,
            notes=[],
        )


def _may_be_namesake(medium: Medium, file: str, camera_time: str | None) -> bool:
    """Whether a file of the medium's name may be another photo: every card has an IMG_0001."""
    theirs, ours = (
        set(camera_folder(path.replace("\\", "/")).casefold().split("/")) - {""}
        for path in (medium.file, file)
    )
    if theirs <= ours or ours <= theirs:
        return False
    if medium.taken_at and camera_time:
        apart = abs(medium.taken_at.replace(tzinfo=None) - datetime.fromisoformat(camera_time))
        # Time zones differ by whole quarters of an hour, and spreadsheets drop the seconds.
        return apart > timedelta(hours=15) or 60 <= apart.total_seconds() % 900 <= 840
    # People's labels often come from archives that keep neither folders nor times.
    return bool(medium.predictions and COUNTED_NAME.fullmatch(PurePosixPath(file).stem))


def _folder(file: str) -> str:
    """A path's folder with its closing slash; nothing for a bare name."""
    folder, slash, _ = file.replace("\\", "/").rpartition("/")
    return folder + slash


def require_cells(table: Table, column: str, remedy: str) -> None:
    """Rows that lack what identifies them would run together."""
    if "" in table[column]:
        raise table.fault(table[column].index(""), column, f"is blank; {remedy}")


def left_out(counts: Mapping[str, int]) -> list[str]:
    """A note for each reason that rows were not taken as labels."""
    return [f"{count:,} {reason}, and are left out." for reason, count in counts.items() if count]
