"""Where a table's header and data lie among the titles, units, totals and notes that surround them."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from weirkeep.files.cells import is_missing, looks_like_data, looks_like_date, looks_like_number
from weirkeep.files.records import Record

_UNIT = re.compile(
    r"\(.*\)|\[.*\]|[%$€£]|°.|utc|y{2,4}\W.*|dd\W.*|mm\W.*|units?|count|rows|pcs|usd|eur|gbp|[km]?(wh?|g|m|s|b)",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|gesamt\w*|somme|suma|average|avg|mean|median|count"
    r"|min(imum)?|max(imum)?|合計|合计|итого)\b.{0,30}",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"(grand |sub-?)?(totals?|totale|totaal|summe|gesamt|合計|合计|итого):?", re.IGNORECASE)
_NAME_LIKE = re.compile(r"(Sum|Suma|Count|Mean|Min|Max)[ -][A-Z][a-z]")


@dataclass(frozen=True)
class Layout:
    """Judged from the first records alone, so that appending rows to a file does not change how it is read."""

    sample: list[Record]
    expected_names: Collection[str]

    @cached_property
    def width(self) -> int:
        widths = Counter(_used_width(record.cells) for record in self.sample[len(self.sample) // 2 :])
        return max(widths, key=lambda width: (width > 1, widths[width], width))

    @cached_property
    def data_columns(self) -> list[int]:
        """The columns that mostly hold dates or numbers."""
        filled: Counter[int] = Counter()
        data: Counter[int] = Counter()
        dated = (at for at, record in enumerate(self.sample) if _holds_date_and_number(record.cells))
        # Titles and export details must not outvote a short table.
        for record in self.sample[max(len(self.sample) // 3, next(dated, 0)) :]:
            for column, cell in enumerate(record.cells[:50]):
                filled[column] += not is_missing(cell) and not _SUMMARY.fullmatch(cell)
                data[column] += looks_like_data(cell)
        return sorted(column for column in data if data[column] and data[column] * 2 >= filled[column])

    @cached_property
    def header(self) -> int | None:
        """The header's position in the sample."""
        end = next((at for at, record in enumerate(self.sample) if self._is_data(record.cells)), len(self.sample))
        candidates = [at for at in range(end) if self._may_be_header(self.sample[at].cells)]
        return max(candidates, key=self._header_rank, default=None)

    @property
    def first_row(self) -> int:
        if self.header is None:
            return next((at for at, record in enumerate(self.sample) if self._holds_data(record.cells)), 0)
        below = self.sample[self.header + 1 : self.header + 2]
        return self.header + 1 + any(self._is_units(record.cells) for record in below)

    def is_footer(self, cells: list[str]) -> bool:
        """A totals row or a note. Among names, 'Total' may be a company, so it must leave a column unfilled."""
        filled = [cell for cell in cells if cell]
        if len(filled) == 1 and re.fullmatch(r"\(?\d+ (rows?|records?)\b.*", filled[0]):
            return True
        typed = self._typed(cells)
        if not typed or any(map(looks_like_date, typed)):
            return False
        if any(map(_SUMMARY.fullmatch, typed if typed[0] else filled[:1])):
            # 'Max Ltd' beside a missing number is a name, as is any label that has other text beside it.
            is_a_name = _NAME_LIKE.match(filled[0]) or not all(map(looks_like_data, filled[1:]))
            return bool(typed[0]) or not is_a_name
        if _TOTAL.fullmatch(filled[0]) and len(filled) < self.width and all(map(looks_like_data, filled[1:])):
            return True
        is_label = typed[0] == cells[0] and not looks_like_data(cells[0]) and not cells[0][:1].isdigit()
        return is_label and self.width > 1 and filled == cells[:1]

    def is_comment(self, cells: list[str]) -> bool:
        return cells[0].startswith("# ") and (0 in self.data_columns or len(cells) < self.width)

    def _typed(self, cells: list[str]) -> list[str]:
        return [cells[column] if column < len(cells) else "" for column in self.data_columns]

    def _holds_data(self, cells: list[str]) -> bool:
        return len(cells) >= self.width and any(map(looks_like_data, self._typed(cells)))

    def _is_data(self, cells: list[str]) -> bool:
        if cells[0].casefold() in self.expected_names or cells == ["", "0"]:
            return False  # A header may name its columns by years, and pandas heads an unnamed series ",0".
        return self._holds_data(cells) and all(looks_like_data(cell) or is_missing(cell) for cell in self._typed(cells))

    def _is_units(self, cells: list[str]) -> bool:
        if set(cells) <= {"", "-"}:
            return True
        return any(map(_UNIT.fullmatch, self._typed(cells))) and not any(map(looks_like_data, cells))

    def _may_be_header(self, cells: list[str]) -> bool:
        # pandas leaves the name of its index empty.
        names = sum(map(bool, cells)) + (not cells[0])
        return names >= min(2, self.width) and not any(map(looks_like_date, cells))

    def _header_rank(self, at: int) -> tuple[bool, bool, int, bool, int]:
        cells = self.sample[at].cells
        names = {cell.casefold() for cell in cells if cell}
        # Above a narrow table, export details such as `Source,ERP` are as wide as the header.
        position = at if self.width <= 2 and len(self.data_columns) == self.width > 1 else -at
        return (
            not names.isdisjoint(self.expected_names),
            not any(map(looks_like_data, cells)),
            # A title that was merged across the columns is one name, but a header may well repeat one.
            min((sum(map(bool, cells)) if len(names) > 1 else len(names)) + (not cells[0]), self.width),
            not self._is_units(cells),
            position,
        )


def _used_width(cells: list[str]) -> int:
    return max(at for at, cell in enumerate(cells, 1) if cell)


def _holds_date_and_number(cells: list[str]) -> bool:
    return any(map(looks_like_date, cells[:50])) and any(map(looks_like_number, cells[:50]))
