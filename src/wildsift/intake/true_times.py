"""Turn one photo's true time into its clock's correction."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from wildsift.errors import WildsiftError
from wildsift.formats.traps import dates
from wildsift.intake.cards import Card, FileRow
from wildsift.intake.clocks import shift_between, shifted
from wildsift.intake.naming import Naming


def find_photo(name: str, cards: Iterable[Card]) -> tuple[Card, FileRow]:
    """The one dated file whose path ends in `name`, or that `name` ends in."""
    wanted = "/" + name.replace("\\", "/").removeprefix("./").strip("/").casefold()
    found = [
        (card, file)
        for card in cards
        for file in card.files
        if (path := "/" + file["path"].casefold()).endswith(wanted) or wanted.endswith(path)
    ]
    if not found:
        raise WildsiftError(f"Its camera has no photo {name} to set a clock by; check the name.")
    if len({file["camera_time"] for _, file in found}) > 1:
        paths = " and ".join(sorted(file["path"] for _, file in found)[:2])
        raise WildsiftError(f"{name} may be {paths}; give more of its path.")
    if not found[0][1]["camera_time"]:
        raise WildsiftError(f"{name} records no time, so it cannot set a clock; name another.")
    return found[0]


def by_folder(given: Mapping[str, str], naming: Naming) -> dict[str, str]:
    """Shifts for cameras or folders, and true times for photos, as shifts under whole paths."""
    shifts: dict[str, str] = {}
    for name, text in given.items():
        if cards := naming.find(name):
            shifted(datetime(2000, 1, 1), text)
            shifts |= dict.fromkeys(naming.paths_of(cards), text)
        elif "." in name and ":" in text:
            card, file = find_photo(name, naming.cards)
            shift = shift_between(datetime.fromisoformat(file["camera_time"]), _true_time(text))
            shifts[card.folder or naming.root_name] = shift
        else:
            example = naming.cards[0].plain or naming.root_name
            raise WildsiftError(
                f"There is no camera '{name}' to correct; name one such as '{example}'."
            )
    return shifts


def _true_time(text: str) -> datetime:
    try:
        moment = dates.moment(text.strip())
    except (ValueError, OverflowError) as error:
        raise WildsiftError(f"'{text}' is no time; write it like 2024-03-31T14:05.") from error
    assert moment
    return moment.replace(tzinfo=None)
