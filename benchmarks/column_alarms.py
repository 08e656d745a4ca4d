"""How often the learned column checks alarm on simulated healthy columns, and how often they catch a fault.

Run it with `python -m benchmarks.column_alarms [SEED]`. It needs no warehouse: the stats are computed here.
"""

import sys
from collections import Counter
from datetime import date, timedelta

import numpy as np

from weirkeep.monitoring.columns.learning import learn_norm
from weirkeep.monitoring.columns.metrics import METRICS
from weirkeep.monitoring.columns.metrics.records import Day, Past, Weighed
from weirkeep.monitoring.columns.profile import MOST_CATEGORIES, Series

DAYS, TABLES_OF_A_SIZE, FIRST_DAY = 70, 4, date(2026, 1, 5)
ROWS_A_DAY = (8, 40, 300, 5000)
NUMBER, WHOLE = (
    ("null_rate", "zero_rate", "mean", "min_max"),
    ("null_rate", "zero_rate", "mean", "min_max", "distinct_count"),
)
TEXT, KEY = ("null_rate", "categories", "distinct_count"), ("null_rate", "distinct_count")


def zipf(dice, values, size, power):
    weights = np.arange(1, values + 1) ** -power
    return dice.choice(values, size, p=weights / weights.sum())


# Each gives a day's values from the dice, the number of rows and the number of the day. Day 0 is a Monday.
COLUMNS = {
    "normal": (NUMBER, lambda dice, n, day: dice.normal(50, 10, n)),
    "around zero": (NUMBER, lambda dice, n, day: dice.normal(0, 10, n)),
    "prices": (NUMBER, lambda dice, n, day: dice.lognormal(3 + 0.003 * day + 0.2 * (day % 7 > 4), 1, n)),
    "heavy tail": (NUMBER, lambda dice, n, day: dice.pareto(1.5, n)),
    "daily swings": (NUMBER, lambda dice, n, day: dice.gamma(2, 10, n) * dice.lognormal(0, 0.08)),
    "mostly zero": (NUMBER, lambda dice, n, day: dice.exponential(20, n) * (dice.random(n) < 0.03)),
    "quantity": (WHOLE, lambda dice, n, day: dice.poisson(1.5, n)),
    "counter": (WHOLE, lambda dice, n, day: 100_000 * day + np.arange(n)),
    "status": (TEXT, lambda dice, n, day: dice.choice(5, n, p=[0.7, 0.2, 0.09, 0.009, 0.001])),
    "country": (TEXT, lambda dice, n, day: zipf(dice, 60, n, 2.0)),
    "weekday channels": (TEXT, lambda dice, n, day: dice.integers(0, 2 if day % 7 > 4 else 5, n)),
    "campaign": (TEXT, lambda dice, n, day: day // 3 + dice.integers(0, 4, n)),
    "customer": (KEY, lambda dice, n, day: zipf(dice, 3000, n, 0.8)),
    "store": (KEY, lambda dice, n, day: dice.integers(0, 30, n)),
}
FAULTS = {
    "all null": ("normal", lambda dice, values: values * np.nan),
    "30% null": ("normal", lambda dice, values: np.where(dice.random(len(values)) < 0.3, np.nan, values)),
    "all zero": ("prices", lambda dice, values: values * 0),
    "cents for dollars": ("prices", lambda dice, values: values * 100),
    "mean up by half": ("normal", lambda dice, values: values * 1.5),
    "a fifth in a new category": ("status", lambda dice, values: np.where(dice.random(len(values)) < 0.2, 9, values)),
    "a category gone": ("status", lambda dice, values: np.where(values == 1, 0, values)),
    "one customer for all": ("customer", lambda dice, values: values * 0),
}


def stats_of(values):
    present = values[~np.isnan(values)]
    kinds, counts = np.unique(present, return_counts=True)
    stats = {"rows": len(values), "values": len(present), "distinct": len(kinds), "zeros": int((present == 0).sum())}
    if len(present):
        stats |= {"mean": present.mean(), "spread": present.std(), "min": present.min(), "max": present.max()}
    if 0 < len(kinds) <= min(MOST_CATEGORIES, len(present) / 4):
        stats["categories"] = dict(zip(map(str, kinds), counts.tolist(), strict=True))
    return stats


def healthy_days(dice, name, sizes):
    """Nulls come at a rate of the column's own, which varies from day to day and is higher at weekends."""
    rate = dice.choice([0, 0, 0.001, 0.02, 0.2, 0.6])
    for day, size in enumerate(sizes):
        share = rate * dice.lognormal(0, 0.1) * (1.2 if day % 7 > 4 else 1)
        yield np.where(dice.random(size) < share, np.nan, COLUMNS[name][1](dice, size, day))


def alarm(series, norms, stats):
    for check, norm in norms.items():
        weighed = METRICS[check].weigh(series, norm, stats) if norm and "unsuited" not in norm else None
        if isinstance(weighed, Weighed) and weighed.is_odd:
            return check
    return None


def measure(dice, rows, counts):
    sizes = [max(dice.poisson(rows * (0.4 if day % 7 > 4 else 1) * dice.lognormal(0, 0.1)), 1) for day in range(DAYS)]
    for name, (checks, _) in COLUMNS.items():
        series, history = Series(name, [name], checks), []
        for number, values in enumerate(healthy_days(dice, name, sizes)):
            day, stats = FIRST_DAY + timedelta(days=number), stats_of(values)
            if number >= 7:
                norms = {check: learn_norm(check, Past(series, history, day)) for check in checks}
                counts["column-days"] += 1
                if check := alarm(series, norms, stats):
                    counts.update(["false", ("false", name, check)])
                for fault, (column, spoil) in FAULTS.items():
                    if column == name and number >= 28:
                        counts["tried", fault] += 1
                        counts["caught", fault] += bool(alarm(series, norms, stats_of(spoil(dice, values))))
            history.append(Day(day, stats))


def main():
    dice = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 1)
    for rows in ROWS_A_DAY:
        counts = Counter()
        for _ in range(TABLES_OF_A_SIZE):
            measure(dice, rows, counts)
        causes = {key[1:]: count for key, count in counts.items() if key[0] == "false"}
        print(f"{rows} rows a weekday: {counts['false']} false alarms in {counts['column-days']} column-days {causes}")
        print("  caught:", ", ".join(f"{f} {counts['caught', f] / counts['tried', f]:.0%}" for f in FAULTS))


if __name__ == "__main__":
    main()
