"""A chart of recall and speed beside the rivals, as bars that start at zero."""

from collections.abc import Iterator, Mapping
from html import escape

# A figure's name, its heading, and its unit.
_PANELS = (
    ("LoCoMo recall@10", "Retrieval recall@10, English (LoCoMo)", "%"),
    ("MADial Chinese recall@10", "Retrieval recall@10, Chinese (MADial)", "%"),
    ("Search over MCP", "Search at 5,000 memories, median", " ms"),
    ("Add over MCP", "Add at 5,000 memories, median", " ms"),
)
_CONTENDERS = ("passdown", "mem0", "MemPalace", "official server")
_WIDTH, _HEIGHT = 400, 150  # of a panel
_LABELS, _LONGEST, _ROW = 100, 210, 24


def draw(figures: Mapping[str, Mapping[str, float]]) -> str:
    """An SVG document. A panel whose figure has not been measured is left out."""
    panels = [(heading, unit, figures[name]) for name, heading, unit in _PANELS if name in figures]
    size = f'viewBox="0 0 {2 * _WIDTH} {_HEIGHT * ((len(panels) + 1) // 2) + 20}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" font-family="sans-serif" font-size="13">',
        "<title>Recall and speed of passdown and its rivals</title>",
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
    ]
    for place, panel in enumerate(panels):
        corner = f"{20 + place % 2 * _WIDTH} {30 + place // 2 * _HEIGHT}"
        lines += [f'<g transform="translate({corner})" fill="#1f2328">', *_panel(*panel), "</g>"]
    return "\n".join([*lines, "</svg>", ""])


def _panel(heading: str, unit: str, figure: Mapping[str, float]) -> Iterator[str]:
    values = {name: figure[name] for name in _CONTENDERS if name in figure}
    full, better = (100, "Higher") if unit == "%" else (max(values.values()), "Lower")
    yield f'<text font-weight="bold">{escape(heading)}</text>'
    yield f'<text y="17" font-size="11" fill="#59636e">{better} is better</text>'
    for row, (name, value) in enumerate(values.items()):
        top, length = 28 + row * _ROW, round(_LONGEST * value / full)
        colour = "#0969da" if name == "passdown" else "#afb8c1"
        yield f'<text y="{top + 13}">{escape(name)}</text>'
        yield f'<rect x="{_LABELS}" y="{top}" width="{length}" height="17" fill="{colour}"/>'
        yield f'<text x="{_LABELS + length + 6}" y="{top + 13}">{value:.1f}{unit}</text>'
