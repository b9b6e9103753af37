"""The page's line charts, as SVG that its own style sheet colours, and a colour for each relation."""

from collections.abc import Sequence

import numpy as np
import pygal
from markupsafe import Markup

from spherere.method.arrays import Array

_COLOURS = ("#2f6fbf", "#e8821e", "#2e9e6b", "#d1434b", "#8a63c7", "#8c6239", "#d566b0", "#6b7785")


def colours(count: int) -> list[str]:
    """Past the first few, hues step by the golden angle so that neighbours in the list differ."""
    more = [f"hsl({at * 137.5 % 360:.0f} {55 + at % 2 * 25}% {34 + at % 3 * 13}%)" for at in range(count)]
    return [*_COLOURS, *more][:count]


def chart(
    x: Array,
    y: Array,
    tips: Sequence[str],
    titles: tuple[str, str],
    y_range: tuple[float, float] = (0, 1),
    *,
    diagonal: bool = False,
) -> Markup:
    """x runs from 0 to 1. `tips` are what hovering shows."""
    drawn = pygal.XY(
        width=420,
        height=260,
        margin=8,
        margin_right=20,
        x_title=titles[0],
        y_title=titles[1],
        xrange=(0, 1),
        range=y_range,
        x_labels=np.linspace(0, 1, 5).tolist(),
        y_labels=np.linspace(*y_range, 5).tolist(),
        x_value_formatter="{:.0%}".format,
        value_formatter="{:.2f}".format,
        show_legend=False,
        classes=["chart"],
        css=[],
        js=[],
        disable_xml_declaration=True,
    )
    drawn.add(
        "",
        [
            {"value": (a, b), "node": {"data-tip": tip}}
            for a, b, tip in zip(x.tolist(), y.tolist(), tips, strict=True)
        ],
    )
    if diagonal:
        drawn.add("", [(0, 0), (1, 1)], show_dots=False)
    svg = drawn.render_tree()
    # The library's own scripts and tips are not used.
    for parent in list(svg.iter()):
        parent[:] = [child for child in parent if child.tag not in ("defs", "title")]
    return Markup(pygal.etree.etree.tostring(svg, encoding="unicode"))


def curve(name: str, losses: Sequence[float]) -> Markup:
    tips, titles = [f"loss {loss:.3f}" for loss in losses], (f"{name}: share of its steps", "loss")
    values = np.nan_to_num(losses, posinf=0)
    return chart(np.linspace(0, 1, len(losses)), values, tips, titles, (0, max(float(values.max()), 1e-3)))
