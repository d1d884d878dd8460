"""What every report shares: escaping, style, and pictures held in the page itself."""

import base64
import io
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from wildsift import __version__
from wildsift.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("wildsift", ""),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def rate_text(rate: float) -> str:
    """One decimal, or two significant digits below 1, so that a rare species' rate is not 0.0."""
    if rate == 0 or rate >= 1:
        return f"{rate:,.1f}"
    return f"{rate:.{1 - math.floor(math.log10(rate))}f}"


def _rate_with_interval(rates: tuple[float, float, float]) -> str:
    return "{} ({} to {})".format(*map(rate_text, rates))


_TEMPLATES.filters["thousands"] = "{:,}".format
_TEMPLATES.filters["rate"] = rate_text
_TEMPLATES.filters["rate_with_interval"] = _rate_with_interval


def write_page(template: str, path: Path, **context: Any) -> None:
    """Render a template to one file that needs no network.

    `template` is a path in this package, and extends `report/templates/base.html`.
    """
    with replacing(path) as scratch:
        page = _TEMPLATES.get_template(template).stream(version=__version__, **context)
        page.dump(str(scratch), encoding="utf-8")


def render(template: str, **context: Any) -> str:
    """A template's text, in which `context` is escaped."""
    return _TEMPLATES.get_template(template).render(**context)


def data_url(content: bytes, media_type: str = "image/jpeg") -> str:
    """`content` as the `src` of an image."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def figure_png(figure: "Figure") -> bytes:
    encoded = io.BytesIO()
    figure.savefig(encoded, format="png", dpi=130, bbox_inches="tight")
    return encoded.getvalue()


def figure_url(figure: "Figure") -> str:
    """A Matplotlib figure as the `src` of an image."""
    return data_url(figure_png(figure), "image/png")
