"""Make the pictures in docs/images, from the synthetic practice card.

    python -m scripts.make_screenshots

It needs playwright, and chromium on the PATH.
"""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from examples.practice_card import make_card
from wildsift.project import import_deployments, import_labels, run

IMAGES = Path(__file__).parents[1] / "docs/images"
WIDTH_PX = 1366
MAX_BYTES = 300_000
PATIENCE_MS = 120_000

STATIONS = """\
station,folder,start,end,latitude,longitude,time zone,Problem1_from,Problem1_to
Meadow,meadow,2025-04-30,2025-05-25,46.412,6.115,Europe/Paris,,
Meadow,meadow,2025-05-25,2025-06-24,46.412,6.115,Europe/Paris,2025-06-19,2025-06-22
Old wall,old-wall,2025-04-30,2025-05-25,46.425,6.139,Europe/Paris,,
Old wall,old-wall,2025-05-25,2025-06-24,46.425,6.139,Europe/Paris,,
"""


def resize(page: Page, height_px: int) -> None:
    page.set_viewport_size({"width": WIDTH_PX, "height": height_px})


def save(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_function("() => [...document.images].every((image) => image.complete)")
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    path = IMAGES / f"{name}.png"
    picture.save(path, optimize=True)
    for colours in (256, 192, 128):
        if path.stat().st_size > MAX_BYTES:
            fewer = picture.quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=3)
            fewer.save(path, optimize=True)
    print(f"{path.name}: {path.stat().st_size:,} bytes")


@contextmanager
def reviewing(page: Page, project: Path) -> Iterator[None]:
    """Show the app on `project`."""
    command = [sys.executable, "-m", "wildsift", "review", "--project", str(project)]
    options = ["--port", "0", "--no-browser", "--no-learn"]
    with subprocess.Popen(command + options, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            page.goto(re.findall(r"http://\S+token=\w+", server.stdout.readline())[0])
            yield
        finally:
            server.terminate()


def take_pictures(page: Page, scratch: Path) -> None:
    card, project = scratch / "practice-card", scratch / "Practice"
    make_card(card, events_per_camera=48)
    summary = run(card, "cat", species=["cat", "horse"], project=project)
    resize(page, 768)
    page.goto(summary.report_html.as_uri())
    save(page, "report")

    (sheet := scratch / "stations.csv").write_text(STATIONS)
    import_deployments(sheet, project)
    with reviewing(page, project):
        expect(page.locator(".tile .guess").first).to_be_visible()
        for count in range(1, 5):
            page.keyboard.press("Enter")
            expect(page.locator("#totals")).to_contain_text(f"{count} labelled")
        save(page, "review")

        resize(page, 480)
        page.locator("#tabs a", has_text="Stations").click()
        page.get_by_label("End of Meadow").last.click()
        expect(page.locator(".problems")).not_to_contain_text("Reading the folders")
        save(page, "stations")

        import_labels(card.with_suffix(".csv"), project)
        resize(page, 1000)
        page.locator("#tabs a", has_text="Answers").click()
        page.get_by_role("button", name="Make the answers").click()
        expect(page.locator(".plots img").first).to_be_visible()
        expect(page.locator("#next")).to_contain_text("Take the records")
        page.wait_for_timeout(1000)  # for the page to scroll to them
        save(page, "answers")


def main() -> None:
    expect.set_options(timeout=PATIENCE_MS)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        scratch = Path(folder).resolve()
        os.environ["WILDSIFT_CONFIG"] = str(scratch / "config")  # or it joins the recent projects
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        take_pictures(browser.new_page(color_scheme="light"), scratch)


if __name__ == "__main__":
    main()
