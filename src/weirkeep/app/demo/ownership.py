"""Who is behind the restaurant's suppliers: three files about invented firms, a connector and a playbook."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

from weirkeep.files.csv_export import csv_text

PLAYBOOK = "know-your-suppliers"
SUPPLIER = "Verdano Produce"
_RESTAURANT = "Weir Street Kitchens"
_OWNER = "Coldharbour Estates Ltd"
_SHELLS = ("General Trading Partners Ltd", "Premier Holdings II Ltd", "Summit Ventures Ltd")
_YARD, _SUITE = "14 Orchard Yard", "Suite 9, 2 Quay Street"

_CONNECTOR = """\
id: filings
name: Ledger and company filings
type: file_parser
endpoints:
  companies:
    path: filings/companies.csv
    response_mapping:
      entity_extraction:
        - field: name
          entity_type: ORG
          attributes: {address: address, founded: founded}
          external_ids: {company_number: number}
        - {field: parent, entity_type: ORG, external_ids: {company_number: parent_number}}
      relationships:
        - {type: CONTROLS, source: parent, target: name}
  ledger:
    path: filings/ledger.csv
    response_mapping: &payments
      entity_extraction:
        - {field: payer, entity_type: ORG, attributes: {address: payer_address}}
        - {field: payee, entity_type: ORG, attributes: {address: payee_address}}
      relationships:
        - {type: FUNDS, source: payer, target: payee, amount: amount, date: date}
  disclosures:
    path: filings/disclosures.csv
    response_mapping: *payments
"""
_PLAYBOOK = """\
id: know-your-suppliers
name: Know your suppliers
description: Reads the ledger and the company filings into the knowledge graph.
execution_mode: deterministic
steps:
  - {name: companies, action: call_connector, connector: filings, endpoint: companies}
  - {name: ledger, action: call_connector, connector: filings, endpoint: ledger}
  - {name: disclosures, action: call_connector, connector: filings, endpoint: disclosures}
output:
  auto_enrich_graph: true
  sections:
    - {title: Companies, source: companies}
    - {title: Ledger, source: ledger}
    - {title: Disclosures, source: disclosures}
"""
# Name, address, age in days, and the place of its parent in this list.
_COMPANIES = (
    (_RESTAURANT, "1 Weir Street", 4100, None),
    (_OWNER, "Coldharbour House", 7300, None),
    ("Verdano Produce Limited", _YARD, 3300, None),
    ("Marlowe Dairy Ltd", "Marlowe Farm", 9000, None),
    ("Tidewell Fish Ltd", "3 Harbour Walk", 2500, 1),
    ("Hollin Growers Ltd", "Hollin Lane", 5200, None),
    (_SHELLS[0], _SUITE, 130, None),
    (_SHELLS[1], _SUITE, 125, None),
    (_SHELLS[2], _SUITE, 120, None),
)
# Payer, payee, amount, and how many days ago.
_LEDGER = (
    (_RESTAURANT, "VERDANO PRODUCE", 84_000, 88),
    (_RESTAURANT, "VERDANO PRODUCE", 91_000, 58),
    (_RESTAURANT, "Marlowe Dairy", 22_000, 80),
    (_RESTAURANT, "Tidewell Fish", 31_000, 75),
)
_DISCLOSURES = (
    ("Verdano Produce Ltd.", "Hollin Growers Ltd", 38_000, 70),
    ("Verdano Produce Ltd.", _SHELLS[0], 60_000, 50),
    (_SHELLS[0], _SHELLS[1], 59_000, 44),
    (_SHELLS[1], _SHELLS[2], 58_200, 37),
    (_SHELLS[2], _OWNER, 57_500, 30),
)


def write_filings(root: Path, today: date) -> None:
    def ago(days: int) -> str:
        return (today - timedelta(days=days)).isoformat()

    def payments(rows: Sequence[tuple[str, str, int, int]]) -> str:
        full = [(a, _address(a), b, _address(b), amount, ago(days)) for a, b, amount, days in rows]
        return csv_text(("payer", "payer_address", "payee", "payee_address", "amount", "date"), full)

    companies = [
        (name, _number(at), address, ago(age), *((_COMPANIES[parent][0], _number(parent)) if parent else ("", "")))
        for at, (name, address, age, parent) in enumerate(_COMPANIES)
    ]
    files = {
        "filings/companies.csv": csv_text(
            ("name", "number", "address", "founded", "parent", "parent_number"), companies
        ),
        "filings/ledger.csv": payments(_LEDGER),
        "filings/disclosures.csv": payments(_DISCLOSURES),
        "connectors/filings.yaml": _CONNECTOR,
        f"playbooks/{PLAYBOOK}.yaml": _PLAYBOOK,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text, newline="")


def _number(position: int) -> str:
    return f"DEMO{4081 + 137 * position}"


def _address(name: str) -> str:
    first = name.split()[0].casefold()
    return next(address for known, address, *_ in _COMPANIES if known.casefold().startswith(first))
