"""Geometry and colours for the page's SVG. A chart's plot area is WIDTH by HEIGHT."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spherere.method.arrays import Array

WIDTH, HEIGHT = 300, 180
_COLOURS = ("#2f6fbf", "#e8821e", "#2e9e6b", "#d1434b", "#8a63c7", "#8c6239", "#d566b0", "#6b7785")


@dataclass(frozen=True)
class Chart:
    points: list[tuple[float, float, str]]  # x, y and what hovering shows
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def colours(count: int) -> list[str]:
    """Past the first few, hues step by the golden angle so that neighbours in the list differ."""
    more = [f"hsl({at * 137.5 % 360:.0f} {55 + at % 2 * 25}% {34 + at % 3 * 13}%)" for at in range(count)]
    return [*_COLOURS, *more][:count]


def chart(x: Array, y: Array, tips: Sequence[str], y_range: tuple[float, float] = (0, 1)) -> Chart:
    """x runs from 0 to 1."""
    low, high = y_range
    shares = np.linspace(0, 1, 5)
    heights = HEIGHT * (1 - (y - low) / (high - low))
    return Chart(
        [
            (round(WIDTH * float(a), 1), round(float(b), 1), tip)
            for a, b, tip in zip(x, heights, tips, strict=True)
        ],
        [(WIDTH * share, f"{share:.0%}") for share in shares],
        [(HEIGHT * (1 - share), f"{low + share * (high - low):.2f}") for share in shares],
    )


def curve(losses: Sequence[float]) -> Chart:
    tips = [f"loss {loss:.3f}" for loss in losses]
    return chart(np.linspace(0, 1, len(losses)), np.array(losses), tips, (0, max(*losses, 1e-3)))
