id: openfec
name: OpenFEC
type: rest_api
description: US federal campaign contributions and committees, from the Federal Election Commission
docs_url: https://api.open.fec.gov/developers/

connection:
  base_url: https://api.open.fec.gov/v1
  auth: {type: api_key, key_header: X-Api-Key, env_var: FEC_API_KEY}
  # A key is good for 1,000 calls an hour.
  rate_limit: {requests_per_second: 1, hourly_limit: 1000}
  timeout_seconds: 60

endpoints:
  search_contributions:
    description: >-
      Itemised receipts (Schedule A). Give a name, an employer, a committee or a period; dates or amounts alone are
      refused. Filings arrive late, so to find new ones ask by min_load_date and tell them apart by id.
    path: /schedules/schedule_a/
    parameters:
      - {name: contributor_name, description: "Words of the name. Names are filed as LAST, FIRST."}
      - {name: contributor_employer, description: Words of the employer's name}
      - {name: contributor_state, description: Two-letter code}
      - {name: committee_id, description: The receiving committee, example: C00401224}
      - name: two_year_transaction_period
        type: integer
        description: The even year that ends the period
        example: 2024
      - {name: min_date, type: date, description: Earliest day of receipt}
      - {name: max_date, type: date, description: Latest day of receipt}
      - {name: min_load_date, type: date, description: Earliest day on which the FEC loaded the record}
      - {name: min_amount, type: number, description: In US dollars}
      - {name: max_amount, type: number, description: In US dollars}
      - {name: per_page, type: integer, default: 100, minimum: 1, maximum: 100}
    pagination: {type: keyset, results_path: results, cursor_path: pagination.last_indexes}
    response_mapping:
      entity_type: contribution
      fields:
        id: sub_id
        donor_name: contributor_name
        donor_employer: contributor_employer
        donor_occupation: contributor_occupation
        donor_city: contributor_city
        donor_state: contributor_state
        donor_zip: contributor_zip
        recipient_name: committee.name
        recipient_id: committee_id
        amount: contribution_receipt_amount
        date: contribution_receipt_date
        loaded_at: load_date
        filing_type: receipt_type_full
      entity_extraction:
        - field: donor_name
          entity_type: PERSON
          attributes: {city: donor_city, state: donor_state, zip: donor_zip, employer: donor_employer}
        - {field: donor_employer, entity_type: ORG}
        - {field: recipient_name, entity_type: ORG, external_ids: {fec: recipient_id}}
      relationships:
        - {type: FUNDS, source: donor_name, target: recipient_name, amount: amount, date: date, id: id}
        - {type: EMPLOYED_BY, source: donor_name, target: donor_employer, attributes: {role: donor_occupation}}
    output_schema:
      fields:
        - {name: id, type: string, description: Up to 19 digits}
        - {name: amount, type: number}
        - {name: date, type: date}

  search_committees:
    description: Committees registered with the FEC
    path: /committees/
    parameters:
      - {name: q, description: Words of the committee's name, example: actblue}
      - {name: committee_type, description: "One letter, such as H, S, P or O"}
      - {name: state, description: Two-letter code}
      - {name: per_page, type: integer, default: 100, minimum: 1, maximum: 100}
    pagination: {type: page, results_path: results, total_pages_path: pagination.pages}
    response_mapping:
      entity_type: committee
      fields:
        id: committee_id
        name: name
        type: committee_type_full
        party: party_full
        state: state
        treasurer: treasurer_name
      entity_extraction:
        - {field: name, entity_type: ORG, attributes: {state: state}, external_ids: {fec: id}}
        - {field: treasurer, entity_type: PERSON}
      relationships:
        - {type: OFFICER_OF, source: treasurer, target: name}

  get_committee:
    description: One committee by its id
    path: /committee/{committee_id}/
    parameters:
      - {name: committee_id, required: true, example: C00401224}
    results_path: results
    response_mapping:
      entity_type: committee
      fields:
        id: committee_id
        name: name
        type: committee_type_full
        designation: designation_full
        filing_frequency: filing_frequency
        organization_type: organization_type_full
        affiliated_with: affiliated_committee_name
        treasurer: treasurer_name
        city: city
        state: state
        website: website
      entity_extraction:
        - {field: name, entity_type: ORG, attributes: {city: city, state: state}, external_ids: {fec: id}}
        - {field: treasurer, entity_type: PERSON}
      relationships:
        - {type: OFFICER_OF, source: treasurer, target: name}
