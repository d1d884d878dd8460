"""Tell from folders and serial numbers which camera took each file."""

import re
from collections import defaultdict
from collections.abc import Sequence

# The Design rule for Camera File system: 100 to 999, then five free characters.
_NUMBERED = re.compile(r"[1-9]\d\d\w{5}", re.ASCII)
# Outside DCIM that pattern also fits sites and dates, so only makers' own endings count there.
_MAKERS = re.compile(
    r"[1-9]\d\d(RECNX|EK\d{3}|MEDIA|_BTCF|BTCF_|CUDDY|MFCAM|STLTH|WSCT_|DSCIM|SYCAM|SPYPT|BMCIM"
    r"|COVRT|HUNTI|PHOTO|VIDEO|MOVIE|IMAGE|CANON|NIKON|MSDCF|OLYMP|_PANA|_FUJI|GOPRO|APPLE)",
    re.IGNORECASE,
)


def camera_folder(path: str) -> str:
    """The folder of a file without the levels that the camera made itself; "" for the root."""
    kept = []
    in_dcim = False
    for name in path.split("/")[:-1]:
        if name.upper() == "DCIM":
            in_dcim = True
        elif not (_MAKERS.fullmatch(name) or (in_dcim and _NUMBERED.fullmatch(name))):
            kept.append(name)
            in_dcim = False
    return "/".join(kept)


def assign_cameras(
    files: Sequence[tuple[str, str | None]], root_name: str, camera_level: int | None = None
) -> list[tuple[str, str]]:
    """The (site, camera) of each (path, serial).

    The camera is the file's `camera_folder`, or `root_name` for the root, followed by the serial
    when that folder holds several. The site is the top folder. With `camera_level`, that many
    folder levels name the camera, whatever the serials say.
    """
    folders = [path[: path.rfind("/") + 1] for path, _ in files]
    places = {}
    for folder in set(folders):
        if camera_level is None:
            camera = camera_folder(folder)
        else:
            camera = "/".join(folder.split("/")[:-1][:camera_level])
        places[folder] = camera

    serials = defaultdict(set)
    pairs = [(places[folder], serial) for folder, (_, serial) in zip(folders, files, strict=True)]
    distinct = set(pairs)
    for camera, serial in distinct:
        if serial and camera_level is None:
            serials[camera].add(serial)

    # Loose files are not the camera of a subfolder that happens to be named like the root.
    root_camera = f"{root_name} (top folder)" if root_name in places.values() else root_name
    names = {}
    for camera, serial in distinct:
        ending = f" ({serial})" if serial and len(serials[camera]) > 1 else ""
        site = camera.partition("/")[0] or root_name
        names[camera, serial] = site, (camera or root_camera) + ending
    return [names[pair] for pair in pairs]
