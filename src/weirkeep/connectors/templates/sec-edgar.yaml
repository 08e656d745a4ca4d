id: sec-edgar
name: SEC EDGAR full-text search
type: rest_api
description: The documents of filings made to the US Securities and Exchange Commission since 2001
docs_url: https://www.sec.gov/edgar/search/efts-faq.html

connection:
  base_url: https://efts.sec.gov/LATEST
  # There is no key. The SEC refuses callers who do not say who they are: give your organisation and a mail address.
  auth: {type: api_key, key_header: User-Agent, env_var: SEC_USER_AGENT}
  # Above ten requests a second, the SEC blocks the address for ten minutes.
  rate_limit: {requests_per_second: 5}

endpoints:
  search_filings:
    description: >-
      One result for each matching document, so a filing and its exhibits share an accession number. The service gives
      at most 10,000; narrow the dates for the rest.
    path: /search-index
    parameters:
      - {name: q, required: true, description: "Words that must all occur, or a phrase in quotes", example: tariff}
      # The service answers 10-k, or a key without its zeros, with no results, so those are refused here.
      - {name: forms, type: array, separator: ",", pattern: "^[^a-z]+$", description: "In capitals, such as 10-K"}
      - name: ciks
        type: array
        separator: ","
        pattern: ^[0-9]{10}(,[0-9]{10})*$
        description: Filers' ten-digit keys, with their leading zeros
      - {name: start_date, sent_as: startdt, type: date, description: Earliest day of filing}
      - {name: end_date, sent_as: enddt, type: date, description: Latest day of filing}
      - {name: sort, enum: [asc, desc], description: By day of filing. Left out it is by relevance.}
    pagination:
      type: offset
      offset_param: from
      results_path: hits.hits
      # Its total stops at 10,000 too, so that cannot tell whether there are more.
      max_pages: 100
    response_mapping:
      entity_type: filing_document
      fields:
        # The accession number and the file's name, joined by a colon.
        id: _id
        accession_number: _source.adsh
        form: _source.form
        document_type: _source.file_type
        filed: _source.file_date
        period_ending: _source.period_ending
        filer: _source.display_names[0]
        cik: _source.ciks[0]
        filers: _source.display_names
        ciks: _source.ciks
      entity_extraction:
        - {field: filer, entity_type: ORG, external_ids: {cik: cik}}
