"""An SVG image that needs no style sheet. It is built as a tree, so that users' text cannot become markup."""

from collections.abc import Callable, Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from weirkeep.core.axes import Tick
from weirkeep.core.wording import figure, one_line

COLOURS = ("#1f6f8b", "#d9822b", "#7a5bb5", "#3a9a5c", "#c23b4b", "#6b7480")
_INK, _FAINT, _GRID = "#1d2530", "#5b6572", "#e1e5ea"
_WIDTH, _MARGIN, _PLOT_HEIGHT, _BAR_HEIGHT = 720, 20, 280, 16
_MOST_DOTTED = 120


class Canvas:
    """Drawn from the top down. Positions are given as percentages."""

    def __init__(self, title: str, series: Sequence[str]) -> None:
        font = {"font-family": "system-ui, sans-serif", "font-size": "12"}
        self._root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img", **font})
        SubElement(self._root, "title").text = one_line(title)
        self._add("rect", width="100%", height="100%", fill="#ffffff")
        self._text(_MARGIN, 30, one_line(title, 75), _INK).attrib |= {"font-size": "16", "font-weight": "600"}
        self._top = 50.0
        if len(series) > 1:
            for at, name in enumerate(series):
                x, y = _MARGIN + at % 3 * 230, self._top + at // 3 * 18
                self._add("rect", x=x, y=y - 4, width=10, height=10, rx=2, fill=COLOURS[at])
                self._text(x + 15, y + 5, one_line(name, 30))
            self._top += (len(series) + 2) // 3 * 18 + 6

    def bars(self, series: Sequence[Mapping[str, float]], across: Callable[[float], float]) -> None:
        labels = {label: one_line(label, 30) for values in series for label in values}
        left = _MARGIN + 8 + 7 * max(map(len, labels.values()))
        unit = (_WIDTH - left - 110) / 100
        for label, shown in labels.items():
            self._text(left - 8, self._top + _BAR_HEIGHT * len(series) / 2 + 3, shown, _INK, "end")
            for colour, values in zip(COLOURS, series, strict=False):
                if label in values:
                    start, end = sorted(left + unit * across(value) for value in (0, values[label]))
                    self._add("rect", x=start, y=self._top, width=end - start, height=_BAR_HEIGHT - 2, fill=colour)
                    self._text(end + 6, self._top + 11, figure(values[label]))
                self._top += _BAR_HEIGHT
            self._top += 6

    def plot(
        self, series: Sequence[Sequence[tuple[float, float]]], levels: list[Tick], ticks: list[Tick], *, joined: bool
    ) -> None:
        left, right = _MARGIN + 8 + 7 * max(len(level.label) for level in levels), _WIDTH - 2 * _MARGIN

        def place(x: float, y: float) -> tuple[float, float]:
            return round(left + (right - left) * x / 100, 1), round(self._top + _PLOT_HEIGHT * y / 100, 1)

        for level in levels:
            _, y = place(0, level.at)
            self._add("line", x1=left, y1=y, x2=right, y2=y, stroke=_GRID)
            self._text(left - 8, y + 4, level.label, anchor="end")
        for tick in ticks:
            self._text(place(tick.at, 0)[0], self._top + _PLOT_HEIGHT + 18, tick.label, anchor="middle")
        for colour, points in zip(COLOURS, series, strict=False):
            spots = [place(*point) for point in points]
            if joined:
                path = " ".join(f"{x},{y}" for x, y in spots)
                self._add("polyline", points=path, fill="none", stroke=colour).set("stroke-width", "1.8")
            for x, y in spots if len(spots) <= _MOST_DOTTED or not joined else ():
                self._add("circle", cx=x, cy=y, r=2.5, fill=colour)
        self._top += _PLOT_HEIGHT + 24

    def remark(self, text: str) -> None:
        self._text(_MARGIN, self._top + 14, text)
        self._top += 20

    def svg(self) -> str:
        height = round(self._top + _MARGIN / 2)
        self._root.attrib |= {"width": str(_WIDTH), "height": str(height), "viewBox": f"0 0 {_WIDTH} {height}"}
        return tostring(self._root, encoding="unicode")

    def _add(self, tag: str, **attributes: str | float) -> Element:
        written = {name: value if isinstance(value, str) else f"{value:.5g}" for name, value in attributes.items()}
        return SubElement(self._root, tag, written)

    def _text(self, x: float, y: float, text: str, colour: str = _FAINT, anchor: str = "start") -> Element:
        element = self._add("text", x=x, y=y, fill=colour)
        element.set("text-anchor", anchor)
        element.text = text
        return element
