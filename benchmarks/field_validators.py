"""Check exports with the formats' own validators, offline.

    python -m venv VALIDATORS
    VALIDATORS/bin/pip install frictionless megadetector-utils dplib-py
    python -m benchmarks.field_validators FORMATS VALIDATORS

FORMATS holds `camtrap-dp`, with the official profile, schemas and example. They are served from
this machine, with the two schemas that the profile refers to; only the addresses are changed.
A copy without its sampling design must fail, which shows that the profile is in force.
"""

import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from examples.practice_card import make_card
from wildsift import project as api

ADDRESSES = (
    r"https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2|http://json.schemastore.org"
    r"|https://specs.frictionlessdata.io/schemas"
    r"|https://raw.githubusercontent.com/fge/sample-json-schemas/master/geojson"
)
REFERRED = {
    "dplib/profiles/1.0/datapackage.json": "data-package.json",
    "frictionless/assets/profiles/geojson.json": "geojson.json",
}
CHECK_MEGADETECTOR = """import sys
from megadetector.postprocessing.validate_batch_results import validate_batch_results
found = validate_batch_results(sys.argv[1])["validation_results"]
print("errors:", found["errors"], "warnings:", found["warnings"])
sys.exit(bool(found["errors"] or found["warnings"]))"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        """Requests are not news."""


def export_practice_card(scratch: Path) -> None:
    """A card with a video, damaged files, an awkward name and some labels."""
    card, project = scratch / "card", scratch / "project"
    labels = make_card(card, events_per_camera=8)
    photo = next(card.rglob("*.JPG"))
    photo.with_name("cut.JPG").write_bytes(photo.read_bytes()[:-4000])
    photo.with_name("nothing.JPG").write_bytes(b"")
    photo.with_name("=a, \u017e..b.JPG").write_bytes(photo.read_bytes() + b" ")
    api.run(card, project=project)
    given = "".join(f"{file},{label}\n" for file, label in list(labels.items())[::3])
    (scratch / "labels.csv").write_text(f"file,label\n{given}")
    api.import_labels(scratch / "labels.csv", project)
    cameras = {result.camera for result in api.read_results(project)}
    places = "".join(f"{name},-{45 + at}.5,-15.25\n" for at, name in enumerate(cameras))
    (scratch / "cameras.csv").write_text(f"camera,latitude,longitude\n{places}")
    api.import_deployments(scratch / "cameras.csv", project, "America/Lima")
    assert {"ok", "damaged"} <= {result.status for result in api.read_results(project)}
    assert any(result.is_video for result in api.read_results(project))
    api.export("megadetector", scratch / "md.json", project)
    study = api.Description(contributors=["Benchmark"], sampling_design="targeted")
    options = {"description": study, "publication": api.Publication(sensitive=["cat"])}
    api.export("camtrap-dp", scratch / "practice", project, skip_undated=True, **options)


def main(formats: Path, validators: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch, official = Path(folder), formats / "camtrap-dp"
        export_practice_card(scratch)
        api.import_labels(official / "example", scratch / "listed")
        api.export("camtrap-dp", scratch / "example", scratch / "listed")
        server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=folder))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        home = f"http://127.0.0.1:{server.server_port}/1.0.2"
        (scratch / "1.0.2").mkdir()
        packages = [scratch / name / "datapackage.json" for name in ("practice", "example")]
        copies = {path: path for path in packages}
        copies |= {path: scratch / "1.0.2" / path.name for path in official.glob("*.json")}
        for source, name in REFERRED.items():
            copies[next(validators.rglob(source))] = scratch / "1.0.2" / name
        for path, target in copies.items():
            target.write_text(re.sub(ADDRESSES, home, path.read_text("utf-8")), "utf-8")
        spoilt = shutil.copytree(scratch / "practice", scratch / "spoilt") / "datapackage.json"
        spoilt.write_text(spoilt.read_text("utf-8").replace("samplingDesign", "other"), "utf-8")
        packages.append(spoilt)
        checks = {p.parent.name: ["-m", "frictionless", "validate", p] for p in packages}
        checks["megadetector"] = ["-c", CHECK_MEGADETECTOR, scratch / "md.json"]
        failed = False
        for name, arguments in checks.items():
            environment = os.environ | {"no_proxy": "127.0.0.1"}
            done = subprocess.run([validators / "bin/python", *arguments], env=environment)
            print(f"{name}: {'INVALID' if done.returncode else 'valid'}", flush=True)
            failed |= bool(done.returncode) != (name == "spoilt")
        sys.exit(failed)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
