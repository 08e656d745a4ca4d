"""Every fixed limit at which input is refused. Each is the most that is taken.

`docs/limits.md` states them, and `tests/limits` holds that page to this one and goes past each. How much of a result
is shown, and the range of a single field, stay beside their code.
"""

_MB = 1_000_000

# YAML and JSON
YAML_BYTES = 5 * _MB
YAML_DEPTH = 50
YAML_VALUES = 500_000
YAML_ALIASED_VALUES = 100_000
YAML_ALIASED_CHARACTERS = 10_000_000
# Pydantic's own parser stops here, and its serialiser soon after.
JSON_DEPTH = 200
BATCH_BYTES = 100 * _MB
MANIFEST_BYTES = 500 * _MB
# A backup's list of its files, at some 250 bytes for each, and any one record of Dagster's in it.
BACKUP_MANIFEST_BYTES = 100 * _MB
OSSIE_JSON_BYTES = 10 * _MB
OPENAPI_BYTES = 100 * _MB
OPENAPI_MERGED_KEYS = 1_000_000
OPENAPI_OPERATIONS = 300

# Data files
CSV_BYTES = 150 * _MB
CSV_ROWS = 1_000_000
CSV_CELLS = 20_000_000
# As in a spreadsheet, whose exports may have a separator for each.
COLUMNS = 16_384
# One record is held whole, so this bounds the memory of every stream.
RECORD_CHARACTERS = 10_000_000
XML_DEPTH = 200
FEED_BYTES = 50 * _MB
HTML_TABLE_CELLS = 2_000_000
# Real data seldom shrinks to less than a fiftieth. A small file may, so it gets an allowance of its own.
UNPACKED_RATIO = 200
UNPACKED_ALLOWANCE_BYTES = 20 * _MB
# Every part of a workbook but the sheets is held in memory, the table of all text above all.
WORKBOOK_SHARED_BYTES = 200 * _MB
SHEET_ROWS = 1_048_576
DOCUMENT_BYTES = 50 * _MB
ATTACHMENT_BYTES = 20 * _MB
WATCHED_FILES = 100_000

# SQL and questions
SQL_CHARACTERS = 250_000
SQL_BRACKETS = 30
SQL_NESTED_TYPES = 8
SQL_DEPTH = 500
VALIDATED_QUERIES = 1000
LINEAGE_CHARACTERS = 5_000_000
LINEAGE_BRACKETS = 200
LINEAGE_COLUMNS = 20_000
QUESTION_CHARACTERS = 2000
QUERY_MEASURES = 600
JOINED_TABLES = 20
DEFINITION_DEPTH = 10
DEFINITION_PARTS = 5000
GRAPHQL_TOKENS = 20_000

# Playbooks
PLAYBOOK_STEPS = 200
PLAYBOOK_DEPTH = 5
HAND_OVERS = 3
REPEATED_ITEMS = 10_000
EXPRESSION_CHARACTERS = 200_000
EXPRESSION_DEPTH = 100
TEXT_CHARACTERS = 10_000_000
STEP_RECORDS = 1_000_000
# SQLite and PostgreSQL each store up to a gigabyte in a value.
STEP_OUTPUT_BYTES = 900 * _MB
NAME_MATCHES = 100_000
ANALYSED_PERIODS = 200_000

# Outputs
TABLE_COLUMNS = 1000
WRITTEN_CELLS = 50_000_000
WORKSPACE_VALUE_BYTES = 20 * _MB
WORKSPACE_ANSWER_BYTES = 200 * _MB
SHEET_CELL_CHARACTERS = 32_767
PDF_COLUMNS = 30
PDF_CELLS = 30_000
PDF_CHARACTERS = 3_000_000
FOLDER_DEPTH = 10

# What people type
MESSAGE_CHARACTERS = 20_000
ASSEMBLY_REQUEST_CHARACTERS = 8000
POST_CHARACTERS = 20_000
TITLE_CHARACTERS = 120
NOTE_CHARACTERS = 10_000
PASSWORD_CHARACTERS = 1024
SECRET_CHARACTERS = 16_000
WAREHOUSE_URL_CHARACTERS = 8192

# The servers
FORM_FIELDS = 20_000
SOCKET_MESSAGE_BYTES = 1024
MCP_BODY_BYTES = 4 * _MB
SIGN_IN_MINUTES = 15
# The tightest is on the pair, so that one stranger cannot lock a user out.
SIGN_INS_BY_PAIR = 5
SIGN_INS_BY_NAME = 30
SIGN_INS_BY_ADDRESS = 50

# Other servers' answers
REDIRECTS = 10
EMPTY_PAGES = 100
RATE_WAIT_SECONDS = 300
CRAWL_DELAY_SECONDS = 600
FETCHED_PAGE_BYTES = 20 * _MB
MODEL_REPLY_BYTES = 16 * _MB
