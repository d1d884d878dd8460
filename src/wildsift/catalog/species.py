"""The species list: the project's names, with their synonyms and scientific names."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from wildsift.catalog import settings
from wildsift.catalog.database import Catalog
from wildsift.names import class_name, name_forms, species_key
from wildsift.records import EMPTY_LABEL

Entries = dict[str, dict[str, Any]]
"""By table and then by key, rows of the list. None stands for no row."""

Aliases = Mapping[str, Sequence[str]]
"""By `species_key`, the listed names that a spelling, synonym or scientific name stands for."""

_KEYS = {"synonyms": "key", "taxa": "label"}


class SpeciesList:
    """The list as it stood when this was made, and the names that `spelling` has added since."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.in_use = _names_in_use(catalog)
        self.scientific_names: dict[str, str] = dict(catalog.execute("SELECT * FROM taxa"))
        self.synonyms: dict[str, str] = dict(catalog.execute("SELECT spelling, name FROM synonyms"))
        in_file = settings.LISTED_SCIENTIFIC_NAMES.get(catalog)
        self._in_file = {species_key(name): scientific for name, scientific in in_file.items()}
        bearers = Counter(map(species_key, self.scientific_names.values()))
        by_scientific_name = {
            species_key(scientific): name
            for name, scientific in self.scientific_names.items()
            if bearers[species_key(scientific)] == 1  # both dogs and wolves may be Canis lupus
        }
        listed = [*self.scientific_names, *self.synonyms.values(), *self.in_use, EMPTY_LABEL]
        self._names = by_scientific_name | {species_key(name): name for name in listed}
        self._names |= {species_key(other): name for other, name in self.synonyms.items()}

    @property
    def names(self) -> list[str]:
        return sorted(set(self._names.values()) - {EMPTY_LABEL} | set(self.in_use))

    def scientific_name(self, name: str) -> str:
        """The one defined for it, or else the one in the file for `--species`, or a blank."""
        return self.scientific_names.get(name) or self._in_file.get(species_key(name), "")

    def synonyms_of(self, name: str) -> list[str]:
        return sorted(synonym for synonym, meant in self.synonyms.items() if meant == name)

    def find(self, text: str) -> str | None:
        """The listed name that `text` is a spelling, a synonym or the scientific name of."""
        return self._names.get(species_key(text))

    def aliases(self) -> Aliases:
        """For searching, where a scientific name stands for all the names that bear it."""
        aliases = {key: [name] for key, name in self._names.items()}
        for name, scientific in self.scientific_names.items():
            aliases.setdefault(species_key(scientific), []).append(name)
        for synonym, name in self.synonyms.items():
            for form in name_forms(synonym):
                aliases.setdefault(species_key(form), [name])
        return aliases

    def spelling(self, text: str) -> str:
        """The name to store. A new species keeps its first spelling."""
        return self._names.setdefault(species_key(text), class_name(text))

    def guesses(self, learnt_here: bool | None = None) -> "Guesses":
        """`learnt_here` is by default what holds for the model of the project's results."""
        if learnt_here is None:
            learnt_here = settings.LEARNT_HERE.get(self._catalog)
        return Guesses(self._learnt_name if learnt_here else self._listed_name)

    def _listed_name(self, guess: str) -> str:
        return self.find(guess) or guess

    def _learnt_name(self, guess: str) -> str | None:
        """A name that was learnt here cannot be given once all its labels have been corrected.

        It becomes the name that those files have now, or none if they have several.
        """
        if (name := self._listed_name(guess)) in (*self.in_use, EMPTY_LABEL):
            return name
        heirs = self._catalog.execute(
            """SELECT DISTINCT now.name FROM labels AS old
               LEFT JOIN labels AS now
                   ON now.content_hash = old.content_hash AND now.retracted_at IS NULL
               WHERE old.name = ? AND old.retracted_at IS NOT NULL LIMIT 2""",
            (name,),
        ).fetchall()
        if not heirs:  # it was never a label here
            return name
        return heirs[0][0] if len(heirs) == 1 and heirs[0][0] != EMPTY_LABEL else None


class Guesses(dict[str | None, str | None]):
    """What each of a model's labels is called now. None withdraws a guess."""

    def __init__(self, present_name: Callable[[str], str | None]) -> None:
        super().__init__({None: None})
        self._present_name = present_name

    def __missing__(self, guess: str) -> str | None:
        names = map(self._present_name, guess.split("; "))
        self[guess] = "; ".join(dict.fromkeys(filter(None, names))) or None
        return self[guess]


def _names_in_use(catalog: Catalog) -> list[str]:
    """Steps from one name to the next in an index, as DISTINCT would read all of it."""
    rows = catalog.execute(
        """WITH RECURSIVE names(name) AS (
                SELECT min(name) FROM labels WHERE retracted_at IS NULL UNION ALL
                SELECT (
                    SELECT min(name) FROM labels WHERE retracted_at IS NULL AND name > names.name)
                FROM names WHERE name NOTNULL)
            SELECT name FROM names WHERE name NOTNULL"""
    )
    return [row[0] for row in rows]


def pictures_named(catalog: Catalog, name: str) -> list[str]:
    """Those with a standing label of this name, whether or not their files are there now."""
    query = "SELECT DISTINCT content_hash FROM labels WHERE name = ? AND retracted_at IS NULL"
    return [row[0] for row in catalog.execute(query, (name,))]


def set_scientific_name(catalog: Catalog, name: str, scientific_name: str) -> None:
    """A blank one removes it."""
    catalog.execute("DELETE FROM taxa WHERE label = ?", (name,))
    if scientific_name:
        catalog.execute("INSERT INTO taxa VALUES (?, ?)", (name, scientific_name))


def set_synonyms(catalog: Catalog, name: str, synonyms: Iterable[str]) -> None:
    """Make these all the synonyms of a name."""
    catalog.execute("DELETE FROM synonyms WHERE name = ?", (name,))
    catalog.executemany(
        "REPLACE INTO synonyms VALUES (?, ?, ?)",
        ((species_key(each), each, name) for each in synonyms),
    )


def entries(catalog: Catalog) -> Entries:
    return {
        table: {row[0]: list(row) for row in catalog.execute(f"SELECT * FROM {table}")}
        for table in _KEYS
    }


def altered_since(catalog: Catalog, before: Entries) -> Entries:
    """Those of the earlier entries that differ now."""
    return {
        table: {
            key: before[table].get(key)
            for key in before[table].keys() | rows.keys()
            if before[table].get(key) != rows.get(key)
        }
        for table, rows in entries(catalog).items()
    }


def restore(catalog: Catalog, earlier: Entries) -> None:
    for table, column in _KEYS.items():
        for key, row in earlier.get(table, {}).items():
            catalog.execute(f"DELETE FROM {table} WHERE {column} = ?", (key,))
            if row:
                catalog.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
