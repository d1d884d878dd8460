"""Tell the folders that people made from those that a camera made."""

import re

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
