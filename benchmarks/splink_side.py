"""Splink's half of `entities.py`, run by its own Python: prints one cluster for each row of a file of people.

Unlike Weirkeep, it is told how to split the name, how to compare each column, and what to block and train on.
"""

import json
import sys

import pandas as pd
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

people = pd.read_csv(sys.argv[1], dtype=str)
names = people.pop("name").str.lower().str.replace(r"^dr |\.", "", regex=True)
names = names.str.replace(r"^(.*), (.*)$", r"\2 \1", regex=True).str.split()
people = people.assign(unique_id=range(len(people)), given=names.str[0], surname=names.str[-1])

settings = SettingsCreator(
    link_type="dedupe_only",
    comparisons=[
        compare.NameComparison("given"),
        compare.NameComparison("surname"),
        # Of the columns that a household shares it gets one, since it takes all columns to be independent.
        *(compare.DamerauLevenshteinAtThresholds(column, [1]) for column in ("born", "email", "address")),
    ],
    blocking_rules_to_generate_predictions=[
        block_on("given", "surname"),
        block_on("born", "substr(surname, 1, 1)"),
        *map(block_on, ("email", "phone", "address")),
    ],
)
linker = Linker(DuckDBAPI().register(people), settings, log_level="ERROR")
linker.training.estimate_probability_two_random_records_match([block_on("email")], recall=0.7)
linker.training.estimate_u_using_random_sampling(max_pairs=2e6, seed=0)
for rule in (block_on("email"), block_on("born", "surname")):
    linker.training.estimate_parameters_using_expectation_maximisation(rule)
pairs = linker.inference.predict(threshold_match_probability=0.95)
found = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.95).as_pandas_dataframe()
print(json.dumps({"clusters": found.sort_values("unique_id")["cluster_id"].tolist()}))
