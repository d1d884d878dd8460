"""What the locators' training and their benchmark must agree on about the real cameras."""

# Model-labelled: their publishers call these empty, since they hold no animal.
PEOPLE_IN_MIXED = {f"{number:03}.jpg" for number in (6, 8, 9, 20, 21, 32, 66, 77, 80, 111)}


def half_of(folder: str, file: str) -> int:
    """Which half of the data a file is in. Night's cameras alternate by their number."""
    if folder == "night":
        return int(file.removeprefix("cam")[:3]) % 2
    return int(folder == "california")
