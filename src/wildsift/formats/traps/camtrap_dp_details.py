"""An observation's details in Camtrap DP's columns. What has no column there is a tag."""

from collections.abc import Mapping

from wildsift.formats.details import details_of
from wildsift.names import Subject, class_name, subject
from wildsift.records import Details

FROM_EVENT_TAG = "wildsift:named by its event"
"""Marks the observation of a file that nobody labelled, though a person named its event."""

_SEXES = ("female", "male")
_LIFE_STAGES = ("adult", "subadult", "juvenile")
_FIELD_COLUMNS = {"behavior": "behavior", "comments": "observationComments"}
_NAME_KEY = "wildsift label"
_PLAIN_TAGS = "tags"  # the field that holds tags without a key


def name_to_tag(name: str, row: Mapping[str, str]) -> str:
    """What `tagged_name` needs to give a label back, or a blank if the row's columns give it."""
    if row["observationType"] == "animal":
        scientific = row.get("scientificName", name)
        return "" if class_name(scientific) == class_name(name) else f"{name} ({scientific})"
    return "" if subject(name) is Subject.EMPTY or name == row["observationType"] else name


def tagged_name(row: Mapping[str, str]) -> str:
    """The label that wildsift exported under another name, as `hiker` is under `human`.

    An animal's no longer holds once someone has corrected the row's scientific name.
    """
    name = _tags(row).get(_NAME_KEY, "")
    if row.get("observationType") != "animal":
        return name
    ending = f" ({row.get('scientificName', '')})"
    return name.removesuffix(ending) if name.endswith(ending) else ""


def _tags(row: Mapping[str, str]) -> dict[str, str]:
    tags, plain = {}, []
    for tag in filter(None, map(str.strip, row.get("observationTags", "").split("|"))):
        key, colon, value = tag.partition(":")
        if colon:
            tags[_unescaped(key.strip())] = _unescaped(value.strip())
        else:
            plain.append(tag)
    if plain:
        tags[_PLAIN_TAGS] = "; ".join(plain)
    return tags


def details_of_row(row: Mapping[str, str]) -> Details:
    fields = {name: row[column] for name, column in _FIELD_COLUMNS.items() if column in row}
    fields |= _tags(row)
    fields.pop(_NAME_KEY, None)
    return details_of(
        sex=row.get("sex") or fields.pop("sex", ""),
        age=row.get("lifeStage") or fields.pop("age", ""),
        individual=row.get("individualID", ""),
        flank=fields.pop("flank", ""),
        fields=fields,
    )


def cells_of(details: Details, name: str = "") -> dict[str, str]:
    """The standard allows only a few words for sex and life stage, so others become tags.

    `name` is a label that the other columns do not give.
    """
    cells = {"individualID": details.individual}
    tags = {_NAME_KEY: name, "flank": details.flank}
    if details.sex in _SEXES:
        cells["sex"] = details.sex
    else:
        tags["sex"] = details.sex
    if details.age in _LIFE_STAGES:
        cells["lifeStage"] = details.age
    else:
        tags["age"] = details.age
    for heading, value in details.fields:
        if heading in _FIELD_COLUMNS:
            cells[_FIELD_COLUMNS[heading]] = value
        else:
            tags[heading] = value
    cells["observationTags"] = "|".join(_tag(key, value) for key, value in tags.items() if value)
    return {column: cell for column, cell in cells.items() if cell}


def _tag(key: str, value: str) -> str:
    return f"{key.replace(':', '%3A')}:{value}".replace("|", "%7C")


def _unescaped(text: str) -> str:
    return text.replace("%7C", "|").replace("%3A", ":")
