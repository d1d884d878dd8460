"""Labels as their source gives them, before they have found their files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from wildsift.errors import FormatError
from wildsift.formats.camera_matching import match_by_camera
from wildsift.formats.labels import Matching
from wildsift.records import Label


class GivenTime(NamedTuple):
    file: str
    camera: str
    time: datetime


@dataclass
class GivenLabels:
    """Labels under the names that their source gives the files, and what it left unread.

    `cameras` has each label's camera, where the source names one.
    """

    labels: list[Label]
    notes: list[str] = field(default_factory=list)
    cameras: list[str] = field(default_factory=list)
    times: list[GivenTime] = field(default_factory=list)

    def match(
        self, files: Iterable[str], root_name: str = "", copies: Mapping[str, str] | None = None
    ) -> Matching:
        """As `match_files`, but a row that names a camera means one of that camera's files."""
        cameras, files = self.cameras or [""] * len(self.labels), list(files)
        matching = match_by_camera(self.labels, cameras, files, root_name, copies or {})
        times = self._times_by_file(files, root_name, copies or {})
        return replace(matching, notes=self.notes + matching.notes, times=times)

    def _times_by_file(
        self, files: list[str], root_name: str, copies: Mapping[str, str]
    ) -> dict[str, datetime]:
        """A file's rows may time its animals, so it takes the earliest."""
        if not self.times:
            return {}
        # Matching changes a label's `file` to ours, so its `name` carries the time.
        rows = [Label(each.file, each.time.isoformat()) for each in self.times]
        cameras = [each.camera for each in self.times]
        try:
            found = match_by_camera(rows, cameras, files, root_name, copies).by_file()
        except FormatError:  # Only rows without a time matched a file.
            return {}
        return {
            file: datetime.fromisoformat(min(row.name for row in own))
            for file, own in found.items()
        }
