"""The species whose stations' positions every export hides, until the user says otherwise."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from wildsift.catalog import settings
from wildsift.catalog.database import Catalog
from wildsift.catalog.species import SpeciesList
from wildsift.errors import WildsiftError
from wildsift.formats.traps.entry import Entry
from wildsift.formats.traps.stations import Stations
from wildsift.names import class_key

SENSITIVE_GRID_DEGREES = 0.1  # about 11 km: GBIF's guidance for a highly sensitive species
EVERY_STATION = "*"
"""Stands among the species once a grid has been given without any."""

FORGET = "none"


@dataclass(frozen=True)
class Sensitive:
    """`species` are all that are hidden, and `new` those of them that this export names first."""

    species: list[str]
    new: list[str]
    grid_degrees: float | None

    @classmethod
    def of(cls, catalog: Catalog, given: Sequence[str], grid_degrees: float | None) -> "Sensitive":
        """What the project remembers, with what is `given`. Only `none` takes anything away."""
        if grid_degrees is not None and not 0 < grid_degrees <= 10:
            raise WildsiftError(
                "Give --coarsen a grid of over 0 and at most 10 degrees, such as 0.1."
            )
        names = [" ".join(name.lower().split()) for name in given]
        stored = settings.SENSITIVE.get(catalog)
        if FORGET in names:
            stored = settings.SENSITIVE.default
            names = [name for name in names if name != FORGET]
        if grid_degrees and not names:
            names = [EVERY_STATION]
        new = [name for name in dict.fromkeys(names) if name not in stored["species"]]
        # Its other names are kept too, since a rename may be undone.
        listed = SpeciesList(catalog)
        meant = [name for name in map(listed.find, new) if name]
        others = [other for name in meant for other in (name, *listed.synonyms_of(name))]
        species = list(dict.fromkeys(stored["species"] + new + others))
        return cls(species, new, grid_degrees or stored["grid_degrees"])

    def remember(self, catalog: Catalog) -> None:
        stored = settings.StoredSensitive(species=self.species, grid_degrees=self.grid_degrees)
        if stored != settings.SENSITIVE.get(catalog) and not catalog.is_read_only:
            with catalog:
                settings.SENSITIVE.set(catalog, stored)

    def grids(
        self,
        entries: Iterable[Entry],
        stations: Stations,
        taxa: Mapping[str, str],
        listed: SpeciesList,
    ) -> dict[str, float]:
        """The degrees to which each hidden station's coordinates are rounded.

        A species that has been renamed since it was named here is still hidden.
        """
        hidden = (
            {each.camera for each in stations.deployments}
            if EVERY_STATION in self.species
            else set()
        )
        names = [name for name in self.species if name != EVERY_STATION]
        cameras = _cameras_by_name(entries, taxa) if names else {}
        for name in names:
            keys = {class_key(name), class_key(listed.find(name) or name)}
            meant = [known for known in cameras if any(f" {k} " in f" {known} " for k in keys)]
            if name in self.new and not meant:
                raise WildsiftError(
                    f"No file is labelled '{name}', so nothing would be hidden; check --sensitive "
                    f"against {', '.join(sorted(cameras)[:20]) or 'your labels'}."
                )
            hidden.update(*(cameras[known] for known in meant))
        grid = self.grid_degrees or SENSITIVE_GRID_DEGREES
        return {each.station: grid for each in stations.deployments if each.camera in hidden}

    def notes(self, station_count: int) -> list[str]:
        if not self.species:
            return []
        names = ", ".join(
            "every station" if each == EVERY_STATION else each for each in self.species
        )
        grid = self.grid_degrees or SENSITIVE_GRID_DEGREES
        return [
            f"Sensitive: {names}. The coordinates of {station_count:,} stations are coarsened to"
            f" {grid:g} degrees wherever they are exported, until you give --sensitive none."
        ]


def _cameras_by_name(entries: Iterable[Entry], taxa: Mapping[str, str]) -> dict[str, set[str]]:
    cameras: dict[str, set[str]] = {}
    for entry in entries:
        rows = [*entry.rows["own"], *entry.rows["event"]] if entry.rows else []
        names = [*entry.species, *entry.disputed]
        names += [taxa.get(name, "") for name in names]
        names += [row.get("scientificName", "") for row in rows]
        for name in filter(None, names):
            cameras.setdefault(name, set()).add(entry.camera)
    by_key: dict[str, set[str]] = {}
    for name, seen_by in cameras.items():
        by_key.setdefault(class_key(name), set()).update(seen_by)
    return by_key
