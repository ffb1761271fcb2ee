"""Create axes without pyplot, and draw the elements that figures share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from io import StringIO
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from tumortype.arrays import Floats
from tumortype.palette import MUTED_COLOR, TEXT_COLOR, ClassStyle
from tumortype.plot.labels import get_text_width, shorten_labels

FONT_SIZE = 8.5
SQUARE_SIZE, WIDE_SIZE = (3.2, 3.2), (3.6, 2.7)
_COLORMAP = LinearSegmentedColormap.from_list("blues", ["#f7f9fb", "#8fa6bd", "#1d3a57"])
_MAX_VECTOR_POINTS = 1000
_ROTATED_LABELS: dict[str, Any] = {"rotation": 50, "ha": "right", "va": "center", "rotation_mode": "anchor"}


class TightFigure(Figure):
    """A figure with fixed-size axes, whose bounding box includes their labels when it is saved."""

    def savefig(self, fname: Any, **options: Any) -> None:
        options.setdefault("bbox_inches", "tight")
        super().savefig(fname, **options)

    def _repr_svg_(self) -> str:
        self.savefig(buffer := StringIO(), format="svg")
        return buffer.getvalue()


def prepare_axes(ax: Axes | None, size: tuple[float, float], projection: str | None = None) -> Any:
    """Return `ax`, or new axes of `size` inches if it is None."""
    if ax is None:
        figure = TightFigure(figsize=size)
        figure.set_layout_engine("none")
        ax = figure.add_axes((0, 0, 1, 1), projection=projection)
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=FONT_SIZE)
    elif projection is not None and ax.name != projection:
        ax.set_axis_off()
        ax = ax.inset_axes((0, 0, 1, 1), projection=projection)
    return ax


def set_percent_ticks(*axes: Any) -> None:
    for axis in axes:
        axis.get_major_locator().set_params(nbins=6, steps=[1, 2, 5, 10])
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


def set_x_labels(ax: Axes, positions: Any, texts: Sequence[str], *, spacing: float) -> None:
    """Label the x axis. Rotate the labels if any is wider than `spacing`, a fraction of the axis."""
    fits = max(map(get_text_width, texts)) * 0.62 * FONT_SIZE < spacing * ax.bbox.width / ax.figure.dpi * 72
    ax.set_xticks(positions, texts, **({} if fits else _ROTATED_LABELS))
    ax.tick_params(axis="x", pad=4 if fits else 7)


def set_subtitle(ax: Axes, text: str) -> None:
    """Write a line above the axes, so that an exported figure still states what data it shows."""
    ax.set_title(text, loc="left", fontsize=FONT_SIZE, color=MUTED_COLOR, pad=6, y=1)


def hide_frame(ax: Axes) -> None:
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def get_point_options(point_count: int) -> dict[str, Any]:
    """Return scatter options. Many points are drawn smaller and rasterised, which bounds the file size."""
    size = min(30, max(4, 5000 / point_count))
    return {"s": size, "alpha": 0.85, "rasterized": point_count > _MAX_VECTOR_POINTS}


def draw_points(
    ax: Any, points: Floats, names: np.ndarray, styles: Mapping[Any, ClassStyle], **options: Any
) -> None:
    """Scatter `points` (n, 2 or 3) in the styles of their `names` (n,). Small classes are drawn on top."""
    options = get_point_options(len(points)) | options
    # Hundreds of batches share a few styles, and each call of `scatter` takes milliseconds.
    masks = defaultdict[ClassStyle, Any](bool)
    for name, style in styles.items():
        masks[style] = masks[style] | (names == name)
    for (color, marker), mask in sorted(masks.items(), key=lambda item: -np.count_nonzero(item[1])):
        ax.scatter(*points[mask].T, color=color, marker=marker, linewidths=0, **options)


def draw_grid(ax: Axes, shades: Floats, texts: np.ndarray, font_size: float, **options: Any) -> None:
    """Draw a matrix of `shades` from 0 to 1, annotated with the non-empty `texts`."""
    ax.imshow(shades, _COLORMAP, vmin=0, vmax=1, interpolation="none", **options)
    for row, column in np.argwhere(texts != "").tolist():
        color = "white" if shades[row, column] > 0.6 else TEXT_COLOR
        text = ax.text(
            column, row, texts[row, column], ha="center", va="center", color=color, fontsize=font_size
        )
        text.set_in_layout(False)
    hide_frame(ax)


def draw_chance_line(ax: Axes, level: float, *, vertical: bool = False) -> Line2D:
    draw_line = ax.axvline if vertical else ax.axhline
    return draw_line(level, color=MUTED_COLOR, linestyle=":", linewidth=1.2, label="Chance")


def make_handle(label: str, color: str, marker: str = "", linestyle: Any = "", **options: Any) -> Line2D:
    """Return a legend entry."""
    return Line2D([], [], label=label, color=color, marker=marker, linestyle=linestyle, **options)


def make_class_handles(styles: Mapping[Any, ClassStyle]) -> list[Line2D]:
    return [
        make_handle(label, *style)
        for label, style in zip(shorten_labels(styles), styles.values(), strict=True)
    ]


def draw_legend(ax: Axes, handles: Sequence[Artist], *, offset: float = 42) -> None:
    """Draw a legend `offset` points below the axes, in as many columns as fit."""
    # Passing the labels explicitly keeps those that start with an underscore.
    labels = [str(handle.get_label()) for handle in handles]
    legend_width = ax.bbox.width / ax.figure.dpi * 72 + 40
    column_count = int(legend_width // ((max(map(get_text_width, labels)) * 0.58 + 3.2) * FONT_SIZE))
    ax.legend(
        handles,
        labels,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=offset / FONT_SIZE,
        ncols=max(1, column_count, -(-len(labels) // 20)),
        fontsize=FONT_SIZE,
        frameon=False,
        borderpad=0,
        columnspacing=1.1,
        handlelength=1.6,
        handletextpad=0.4,
    )
