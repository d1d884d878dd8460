import shutil

import pytest

from tests.coats import Coats, features_by_colour
from wildsift.identify import body
from wildsift.project import identify, import_deployments

DAY = 86_400
SHOTS = {
    "east/ann.jpg": ("ann", 0),
    "east/bob.jpg": ("bob", DAY),
    "east/bob-burst.jpg": ("bob", DAY + 1),
    "east/cat.jpg": ("cat", 2 * DAY),
    "east/dan.jpg": ("dan", 3 * DAY),
    "east/nobody.jpg": ("", 4 * DAY),
    "west/cat-other-side.jpg": ("cat's right", 2 * DAY + 20),
    "hill/ann.jpg": ("ann", 5 * DAY),
    "hill/ann-as-right.jpg": ("ann", 6 * DAY),
    "hill/dan.jpg": ("dan", 7 * DAY),
}
DEPLOYMENTS = [
    "camera,station,latitude,longitude,start,end,time_zone",
    "east,Old Mill,46.5,9.0,2024-03-01 06:00,2024-03-06,+01:00",
    "west,Old Mill,46.5,9.0,2024-03-01 06:00,2024-03-06,+01:00",
    "hill,Hill,46.51,9.0,2024-03-03,2024-03-09,+01:00",
]


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(body, "locating_features", features_by_colour)


@pytest.fixture(scope="session")
def identified(tmp_path_factory):
    study = Coats.make(tmp_path_factory.mktemp("coats"), SHOTS)
    import_deployments(study.sheet(*DEPLOYMENTS), study.project)
    study.label(
        "east/ann.jpg,lynx,Ann,left",
        "east/bob.jpg,lynx,Bob,L",
        "east/cat.jpg,lynx,Cat,",
        "east/dan.jpg,lynx,unknown,",
        "hill/ann-as-right.jpg,lynx,,right",
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(body, "locating_features", features_by_colour)
        identify(study.project)
    return study


@pytest.fixture
def study(identified, tmp_path):
    """Ann, Bob and Cat are known. East and west face each other at one station."""
    return Coats(
        shutil.copytree(identified.card, tmp_path / "card"),
        shutil.copytree(identified.project, tmp_path / "project"),
    )
