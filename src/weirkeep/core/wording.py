"""Numbers and durations as they read in a sentence."""

_MAGNITUDES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


def counted(number: float, noun: str, plural: str = "") -> str:
    return f"{number:,.0f} {noun if round(number) == 1 else plural or noun + 's'}"


def duration(minutes: float) -> str:
    if minutes < 1:
        return "under a minute"
    for unit, length, from_minutes in (("day", 1440, 2880), ("hour", 60, 120)):
        if minutes >= from_minutes or minutes == length:
            amount = round(minutes / length, 1 if minutes < 100 * length else 0)
            return f"{amount:,g} {unit}{'' if amount == 1 else 's'}"
    return counted(minutes, "minute")


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def listed(items: list[str], most: int = 5) -> str:
    shown = ", ".join(items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def one_line(text: str, most: int | None = None) -> str:
    """With no character that could steer a terminal."""
    if most is not None:
        return clipped(one_line(text[: most * 10]), most)
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def compact(value: float) -> str:
    """For the side of a chart."""
    size, suffix = next((pair for pair in _MAGNITUDES if abs(value) >= pair[0]), (1, ""))
    return f"{value / size:.4g}{suffix}"


def file_size(size: int) -> str:
    scale, unit = next((pair for pair in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")) if size >= pair[0]), (0, ""))
    return f"{round(size / scale, 1):g} {unit}" if scale else counted(size, "byte")
