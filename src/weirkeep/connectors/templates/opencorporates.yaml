id: opencorporates
name: OpenCorporates
type: rest_api
description: Companies and their officers, from company registers around the world
docs_url: https://api.opencorporates.com/documentation/API-Reference

connection:
  base_url: https://api.opencorporates.com/v0.4
  auth: {type: api_key, key_param: api_token, env_var: OPENCORPORATES_API_TOKEN}
  # Each page counts against your plan. Add its allowance here as daily_limit.
  rate_limit: {requests_per_second: 2}

endpoints:
  search_companies:
    description: Companies by name. The service gives at most 10,000.
    path: /companies/search
    parameters:
      - {name: q, required: true, description: Words of the name, example: opencorporates}
      - {name: jurisdiction_code, description: Such as gb or us_de}
      - {name: per_page, type: integer, default: 100, minimum: 1, maximum: 100}
    pagination:
      type: page
      results_path: results.companies[].company
      total_pages_path: results.total_pages
      total_path: results.total_count
      max_pages: 100
    response_mapping: &company
      entity_type: company
      fields:
        name: name
        company_number: company_number
        jurisdiction_code: jurisdiction_code
        type: company_type
        status: current_status
        incorporated: incorporation_date
        dissolved: dissolution_date
        address: registered_address_in_full
        url: opencorporates_url
      entity_extraction:
        - field: name
          entity_type: ORG
          attributes: {address: address, founded: incorporated}
          external_ids: {opencorporates: [jurisdiction_code, company_number]}

  get_company:
    description: One company by its register and its number there
    path: /companies/{jurisdiction_code}/{company_number}
    parameters:
      - {name: jurisdiction_code, required: true, example: gb}
      - {name: company_number, required: true, description: With its leading zeros, example: "00102498"}
    results_path: results.company
    response_mapping: *company

  search_officers:
    description: Directors, secretaries and agents by name. The service gives at most 10,000.
    path: /officers/search
    parameters:
      - {name: q, required: true, description: Words of the name, example: nominees}
      - {name: jurisdiction_code, description: Such as gb or us_de}
      - {name: per_page, type: integer, default: 100, minimum: 1, maximum: 100}
    pagination:
      type: page
      results_path: results.officers[].officer
      total_pages_path: results.total_pages
      total_path: results.total_count
      max_pages: 100
    response_mapping:
      entity_type: officer
      fields:
        id: id
        name: name
        position: position
        start_date: start_date
        end_date: end_date
        company_name: company.name
        company_number: company.company_number
        jurisdiction_code: company.jurisdiction_code
        url: opencorporates_url
      entity_extraction:
        - {field: name, entity_type: PERSON}
        - field: company_name
          entity_type: ORG
          external_ids: {opencorporates: [jurisdiction_code, company_number]}
      relationships:
        - type: OFFICER_OF
          source: name
          target: company_name
          date: start_date
          id: id
          attributes: {role: position, until: end_date}
