"""Alarm rates and timings of the detector on seeded, simulated load histories.

python -m benchmarks.detector [days | hours | cadence | totals | speed] [--seed N] [--tables N]
"""

import argparse
import timeit
from collections.abc import Callable, Iterator
from datetime import date, timedelta

import numpy as np
from numpy.random import Generator

from weirkeep.monitoring.detector import expect, expect_hours, expect_total, learn_cadence, replay

HOUR, DAY = 3600.0, 86400.0
EPOCH = date(1970, 1, 1)
HOURS = np.arange(24)


class Table:
    """The calendar and the dice of one simulated table. Its last day is the one that is judged."""

    def __init__(self, rng: Generator, days: int) -> None:
        self.rng, self.size = rng, days + 1
        self.days = int(rng.integers(19000, 21000)) + np.arange(self.size)
        self.first_day = EPOCH + timedelta(int(self.days[0]))
        self.ago = self.days[-1] - self.days
        self.weekday = (self.days + 3) % 7
        self.weekend = self.weekday >= 5
        self.day_of_month = np.array([(EPOCH + timedelta(day)).day for day in self.days.tolist()])

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def past_days(self, count: int) -> np.ndarray:
        return np.isin(self.ago, self.rng.choice(np.arange(1, self.size), count, replace=False))

    def noisy(self, shape: np.ndarray, noise: float | None = None) -> np.ndarray:
        usual = 10 ** self.between(2.7, 6)
        noise = self.between(0.01, 0.06) if noise is None else noise
        return np.maximum(np.round(usual * shape * self.rng.normal(1, noise, self.size)), 0)


def wandering(t: Table) -> np.ndarray:
    return np.exp(np.cumsum(t.rng.normal(0, t.between(0.01, 0.04), t.size)))


DAILY: dict[str, Callable[[Table], np.ndarray]] = {
    "steady": lambda t: t.noisy(np.ones(t.size)),
    "exact, then 1% more": lambda t: t.noisy(np.where(t.ago == 0, 1.01, 1), 0),
    "quiet weekends": lambda t: t.noisy(np.where(t.weekend, t.between(0.02, 0.6), 1)),
    "a level for each weekday": lambda t: t.noisy(t.rng.uniform(0.3, 2, 7)[t.weekday]),
    "weekdays only": lambda t: t.noisy(1.0 * ~t.weekend),
    "three days a week": lambda t: t.noisy(1.0 * np.isin(t.weekday, (0, 2, 4))),
    "weekly": lambda t: t.noisy(1.0 * (t.weekday == 2)),
    "weekly on top of daily": lambda t: t.noisy(np.where(t.weekday == 6, t.between(3, 40), 1)),
    "every other day": lambda t: t.noisy(1.0 * (t.days % 2)),
    "every third day": lambda t: t.noisy(1.0 * (t.days % 3 == 0)),
    "monthly": lambda t: t.noisy(1.0 * (t.day_of_month == t.day_of_month[-int(t.rng.integers(1, 4))])),
    "monthly on top of daily": lambda t: t.noisy(np.where(t.day_of_month == t.day_of_month[-1], 4, 1)),
    "growing": lambda t: t.noisy(t.between(1.003, 1.03) ** -t.ago * 4),
    "growing in a line": lambda t: t.noisy(1.05 - t.ago / t.size),
    "declining": lambda t: t.noisy(t.between(1.003, 1.03) ** t.ago),
    "growing, quiet weekends": lambda t: t.noisy(1.015**-t.ago * np.where(t.weekend, 0.8, 4)),
    "began to grow": lambda t: t.noisy(1.02 ** np.maximum(t.between(5, 40) - t.ago, 0)),
    "wandering": lambda t: t.noisy(wandering(t), 0.02),
    "slow wave": lambda t: t.noisy(1 + 0.2 * np.sin(t.days / t.between(4, 10))),
    "new level 8+ days ago": lambda t: t.noisy(np.where(t.ago < t.between(8, 40), t.rng.choice([0.3, 0.6, 1.5, 4]), 1)),
    "new level, quiet weekends": lambda t: t.noisy(np.where(t.ago < t.between(9, 40), 2, 1) / (1 + 4 * t.weekend)),
    "weekend loads ended": lambda t: t.noisy(1.0 - t.weekend * (t.ago < t.between(22, 50))),
    "past outages": lambda t: t.noisy(1.0 - t.past_days(1 + t.size // 30)),
    "past long outage": lambda t: t.noisy(1.0 - (abs(t.ago - t.between(12, 40)) < 10) * (t.size > 40)),
    "past reloads": lambda t: t.noisy(1 + t.past_days(1 + t.size // 30) * t.between(1, 50)),
    "began with a backfill": lambda t: t.noisy(np.select([t.ago > 20, t.ago == 20], [0, 200], 1)),
    "noise of 12%": lambda t: t.noisy(np.ones(t.size), 0.12),
    "heavy-tailed noise": lambda t: t.noisy(np.exp(0.04 * t.rng.standard_t(4, t.size)), 0),
    "Poisson, 30 to 200 a day": lambda t: t.rng.poisson(t.between(30, 200), t.size) * 1.0,
    "Poisson, under 10 a day": lambda t: t.rng.poisson(t.between(0.2, 10), t.size) * 1.0,
    "loads on random days": lambda t: t.noisy(1.0 * (t.rng.random(t.size) < t.between(0.15, 0.8)), 0.15),
}


def percent(outcomes: list[bool]) -> str:
    return f"{100 * np.mean(outcomes):.1f}" if outcomes else "-"


def daily_rates(rng: Generator, tables: int) -> Iterator[tuple[str, ...]]:
    yield "shape", "days", "judged %", "false alarms %", "no load caught %", "half caught %", "double caught %"
    for days in (90, 21, 10):
        everything: list[list[bool]] = [[] for _ in range(5)]
        for name, simulate in DAILY.items():
            outcomes: list[list[bool]] = [[] for _ in range(5)]
            for _ in range(tables):
                table = Table(rng, days)
                times, rows = table.days * DAY, simulate(table)
                band = expect(times, rows, times[-1], loads=True, resolution=1)
                outcomes[0].append(band is not None)
                for column, factor in enumerate((1, 0, 0.5, 2) if rows[-1] else (1,), 1):
                    outcomes[column] += [not band.holds(round(rows[-1] * factor))] if band else []
            everything = [so_far + more for so_far, more in zip(everything, outcomes, strict=True)]
            yield name, str(days), *map(percent, outcomes)
        yield "all", str(days), *map(percent, everything)


def hourly(t: Table, profile: np.ndarray, rows_a_day: float, hourly_noise: float = 0.05) -> np.ndarray:
    level = rows_a_day * t.rng.normal(1, 0.05, (t.size, 1))
    return t.rng.poisson(level * profile * t.rng.lognormal(0, hourly_noise, (t.size, 24)) / 24)


def batch(t: Table, runs: np.ndarray, jitter: float, length: int = 1) -> np.ndarray:
    counts = np.zeros(t.size * 24)
    starts = np.flatnonzero(runs) * 24 + t.between(0, 24) + t.rng.normal(0, jitter, np.count_nonzero(runs))
    for offset in range(length):
        counts[np.clip(starts.astype(int) + offset, 0, len(counts) - 1)] += t.rng.normal(5000, 100, len(starts))
    return counts.reshape(-1, 24)


def with_outages(t: Table, counts: np.ndarray) -> np.ndarray:
    for start in t.rng.integers(0, counts.size - 400, 3):
        counts.reshape(-1)[start : start + t.rng.integers(4, 100)] = 0
    return counts


DAYTIME = 1 + 0.8 * np.sin((HOURS - 8) / 24 * 2 * np.pi)
OFFICE = 3.0 * ((HOURS >= 9) & (HOURS < 17))
HOURLY: dict[str, Callable[[Table], np.ndarray]] = {
    "round the clock": lambda t: hourly(t, np.ones(24), 10 ** t.between(3.3, 6)),
    "busy days, calm nights": lambda t: hourly(t, DAYTIME, 10 ** t.between(3.3, 6)),
    "noisy hours": lambda t: hourly(t, DAYTIME, 50000, 0.2),
    "another shape at weekends": lambda t: hourly(t, np.where(t.weekend[:, None], DAYTIME[::-1] / 3, DAYTIME), 50000),
    "past outages": lambda t: with_outages(t, hourly(t, DAYTIME, 50000)),
    "office hours": lambda t: hourly(t, OFFICE * ~t.weekend[:, None], 5000),
    "office hours, a few rows at night": lambda t: hourly(t, OFFICE * ~t.weekend[:, None] + 0.002, 5000),
    "stream and a wandering batch": lambda t: hourly(t, np.ones(24), 10000) + batch(t, t.days > 0, 0.7),
    "daily batch": lambda t: batch(t, t.days > 0, 0),
    "daily batch that wanders": lambda t: batch(t, t.days > 0, t.between(0.3, 3), 3),
    "weekday batch": lambda t: batch(t, ~t.weekend, 1),
    "every other day": lambda t: batch(t, t.days % 2 == 0, 1),
    "weekly batch": lambda t: batch(t, t.weekday == 2, 4),
    "monthly batch": lambda t: batch(t, t.day_of_month == 1, 12),
    "20 rows a day": lambda t: hourly(t, DAYTIME, 20),
    "a row a day": lambda t: hourly(t, DAYTIME, 1),
    "a row a week": lambda t: hourly(t, DAYTIME, 1 / 7),
}


def hourly_rates(rng: Generator, tables: int) -> Iterator[tuple[str, ...]]:
    yield "shape", "hours judged %", "false alarms in 90 days", "empty hour caught %", "third caught %"
    for name, simulate in HOURLY.items():
        judged, alarms, empty, third = [], 0, [], []
        for _ in range(tables):
            table = Table(rng, int(rng.integers(21, 91)))
            counts = simulate(table)
            bands = expect_hours(table.first_day, counts, table.first_day + timedelta(table.size - 1))
            judged += [band is not None for band in bands]
            pairs = [(band, rows) for band, rows in zip(bands, counts[-1], strict=True) if band]
            alarms += any(not band.holds(rows) for band, rows in pairs)
            empty += [not band.holds(0) for band, _ in pairs]
            third += [not band.holds(rows / 3) for band, rows in pairs]
        yield name, percent(judged), f"{90 * alarms / tables:.2f}", percent(empty), percent(third)


def cadence_rates(rng: Generator, tables: int) -> Iterator[tuple[str, ...]]:
    yield "shape", "days", "learned %", "false alarms in 90 days", "median hours of silence allowed", "usual name"
    for days in (90, 21):
        for name, simulate in HOURLY.items():
            learned, alarms, allowed, names = [], [], [], []
            for _ in range(tables):
                table = Table(rng, days + 90)
                counts = simulate(table)
                cadence = learn_cadence(table.first_day, counts[:days])
                learned.append(cadence is not None)
                if cadence:
                    loads = (np.flatnonzero(counts[days:-1]) + table.days[days] * 24 + 0.5) * HOUR
                    deadlines = np.array([cadence.overdue_after(load) for load in loads.tolist()])
                    alarms.append(np.count_nonzero(loads[1:] > deadlines[:-1]))
                    allowed += ((deadlines - loads) / HOUR).tolist()
                    names.append(cadence.basis)
            real = name == "past outages" or not alarms
            rates = "-" if real else f"{np.mean(alarms):.2f}", f"{np.median(allowed):.0f}" if allowed else "-"
            yield name, str(days), percent(learned), *rates, max(names, key=names.count, default="-")


def rebuilt(t: Table, days: np.ndarray) -> np.ndarray:
    return 50000 * t.rng.normal(1, t.between(0.01, 0.08), t.size + 1)[days.astype(int)]


def loaded_nightly(t: Table, days: np.ndarray, loads: np.ndarray) -> np.ndarray:
    return t.between(3000, 1e5) + np.cumsum(t.rng.normal(500, 100, t.size) * loads)[days.astype(int)]


TOTALS: dict[str, Callable[[Table, np.ndarray], np.ndarray]] = {
    "constant": lambda t, days: np.full(len(days), 10 ** t.between(1.3, 7)),
    "small dimension": lambda t, days: 30 + np.cumsum(t.rng.poisson(0.02, len(days)) * 2),
    "growing steadily": lambda t, days: 20000 + days * t.between(100, 3000),
    "growing nightly": lambda t, days: loaded_nightly(t, days, np.ones(t.size)),
    "growing on weekdays": lambda t, days: loaded_nightly(t, days, ~t.weekend),
    "rebuilt nightly": rebuilt,
    "rebuilt every scan": lambda t, days: 50000 * t.rng.normal(1, t.between(0.01, 0.08), len(days)),
}


def scans(table: Table) -> np.ndarray:
    """In days: the last scan of each day, then hourly ones."""
    hours = table.size - 1 + table.between(0, 1) - np.arange(49)[::-1] / 24
    return np.concatenate([np.arange(int(hours[0])) + 0.98, hours])


def total_rates(rng: Generator, tables: int) -> Iterator[tuple[str, ...]]:
    yield "shape", "days", "false alarms %", "half caught %", "double caught %", "half still failing a day on %"
    for days in (90, 7):
        for name, simulate in TOTALS.items():
            outcomes: list[list[bool]] = [[] for _ in range(4)]
            for _ in range(tables):
                table = Table(rng, days)
                scanned = scans(table)
                times, totals = (table.days[0] + scanned) * DAY, np.round(simulate(table, scanned))
                halved = np.where(scanned > scanned[-1] - 1, totals // 2, totals)
                for column, (seen, factor) in enumerate(((totals, 1), (totals, 0.5), (totals, 2), (halved, 1))):
                    band = expect_total(times, seen, times[-1])
                    outcomes[column].append(band is not None and not band.holds(seen[-1] * factor))
            yield name, str(days), *map(percent, outcomes)


def timings(rng: Generator, tables: int) -> Iterator[tuple[str, ...]]:
    table = Table(rng, 120)
    times, first, last = table.days * DAY, table.first_day, table.first_day + timedelta(120)
    weekly, weekdays = DAILY["a level for each weekday"](table), DAILY["weekdays only"](table)
    counts, scanned = HOURLY["busy days, calm nights"](table), scans(table)
    totals, fine = TOTALS["growing nightly"](table, scanned), rng.normal(100, 5, 10000)
    calls: dict[str, Callable[[], object]] = {
        "expect, 120 days": lambda: expect(times, weekly, times[-1], loads=True, resolution=1),
        "expect, 120 days with idle weekends": lambda: expect(times, weekdays, times[-1], loads=True, resolution=1),
        "expect_hours": lambda: expect_hours(first, counts, last),
        "learn_cadence": lambda: learn_cadence(first, counts),
        "expect_total": lambda: expect_total(scanned * DAY, totals, scanned[-1] * DAY),
        "replay, 10,000 five-minute points": lambda: replay(np.arange(len(fine)) * 300.0, fine),
    }
    yield "call", "ms"
    for name, call in calls.items():
        number = 1 if name.startswith("replay") else tables
        yield name, f"{1000 * min(timeit.repeat(call, number=number, repeat=3)) / number:.2f}"


PARTS = {"days": daily_rates, "hours": hourly_rates, "cadence": cadence_rates, "totals": total_rates, "speed": timings}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tables", type=int, default=200, help="simulated tables for each row")
    options = parser.parse_args()
    for part in [options.part] if options.part else PARTS:
        rows = list(PARTS[part](np.random.default_rng(options.seed), options.tables))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows), "", sep="\n")


if __name__ == "__main__":
    main()
