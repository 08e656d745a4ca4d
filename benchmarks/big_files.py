"""Time and peak memory of `connector call --output` on large files. The argument is their size in MB."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import WEIRKEEP, report, run

MOST_MEGABYTES = 300
NOTE = "Delivered to the side entrance and signed for at the café"
# What opens the file, a record with {0} for its number, and what closes it.
LAYOUTS = {
    "csv": ("id,zip,day,amount,note\n", f'{{0:019}},00501,2024-05-01,{{0}}.50,"{NOTE}, twice"\n', ""),
    "xml": (
        '<orders xmlns="urn:shop">\n',
        f'<order id="{{0:019}}"><zip>00501</zip><day>2024-05-01</day><amount>{{0}}.50</amount>'
        f"<note>{NOTE}</note></order>\n",
        "</orders>",
    ),
    "json": (
        '{"orders": [{"id": "0"}',
        f',\n{{{{"id": "{{0:019}}", "zip": "00501", "day": "2024-05-01", "amount": {{0}}.5, "note": "{NOTE}"}}}}',
        "]}",
    ),
}
CONNECTOR = """
id: big
type: file_parser
endpoints:
  csv: {path: orders.csv}
  xml: {path: orders.xml, extraction: {type: xml, results_path: order}}
  json: {path: orders.json, results_path: orders}
"""


def write(path: Path, megabytes: int) -> int:
    """Gives the number of records."""
    start, record, end = LAYOUTS[path.suffix[1:]]
    count = 0
    with path.open("wb") as file:
        file.write(start.encode())
        while file.tell() < megabytes * 1e6:
            file.write("".join(map(record.format, range(count + 1, count + 10_001))).encode())
            count += 10_000
        file.write(end.encode())
    return count + start.count('"id"')


def main(megabytes: int) -> None:
    for kind in LAYOUTS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "connectors").mkdir()
            (folder / "connectors/big.yaml").write_text(CONNECTOR)
            count = write(folder / f"orders.{kind}", megabytes)
            done = run(WEIRKEEP, "connector", "call", "big", kind, "--output", "out.jsonl", "--json", folder=folder)
            report(f"{megabytes:,} MB of {kind.upper()} to JSON Lines", [done], f"{count:,} records")
            if json.loads(done.output)["count"] != count or done.megabytes > MOST_MEGABYTES:
                sys.exit(f"Expected {count:,} records in under {MOST_MEGABYTES} MB, but got {done.output}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
