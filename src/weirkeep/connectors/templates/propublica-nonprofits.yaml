id: propublica-nonprofits
name: ProPublica Nonprofit Explorer
type: rest_api
description: US tax-exempt organisations and the totals of their returns. For officers and grants, use irs-990.
docs_url: https://projects.propublica.org/nonprofits/api

connection:
  base_url: https://projects.propublica.org/nonprofits/api/v2
  rate_limit: {requests_per_second: 2}

endpoints:
  search_organizations:
    description: Organisations by words of their name or city
    path: /search.json
    parameters:
      - {name: q, required: true, description: Quotes make a phrase, example: propublica}
      - {name: state, sent_as: "state[id]", description: Two-letter code in capitals}
      - {name: ntee_group, sent_as: "ntee[id]", type: integer, minimum: 1, maximum: 10, description: Field of work}
      - {name: subsection, sent_as: "c_code[id]", type: integer, description: 3 for 501(c)(3)}
    # A search that matches nothing is answered with 404.
    empty_statuses: [404]
    pagination:
      type: page
      first_page: 0
      results_path: organizations
      total_path: total_results
      total_pages_path: num_pages
    response_mapping:
      entity_type: nonprofit
      fields:
        # The service's own `ein` is a number, and has lost its leading zeros.
        ein: strein
        name: name
        city: city
        state: state
        ntee_code: ntee_code
        subsection: subseccd
      entity_extraction:
        - {field: name, entity_type: ORG, attributes: {city: city, state: state}, external_ids: {ein: ein}}

  get_organization:
    description: One organisation by its EIN
    path: /organizations/{ein}.json
    parameters: &by_ein
      - name: ein
        required: true
        description: Nine digits, with or without the hyphen
        pattern: ^[0-9]{1,2}-?[0-9]{7}$
        example: "142007220"
    # An unknown EIN is answered with 404, or with a stand-in.
    empty_statuses: [404]
    empty_when: {organization.name: Unknown Organization}
    results_path: organization
    response_mapping:
      entity_type: nonprofit
      fields:
        ein_number: ein
        name: name
        address: address
        city: city
        state: state
        zip: zipcode
        ntee_code: ntee_code
        subsection: subsection_code
        ruling_date: ruling_date
      entity_extraction:
        - field: name
          entity_type: ORG
          attributes: {address: address, city: city, state: state, zip: zip}
          external_ids: {ein: ein_number}

  list_filings:
    description: The totals of an organisation's returns, in US dollars. Returns with no extracted figures are left out.
    path: /organizations/{ein}.json
    parameters: *by_ein
    empty_statuses: [404]
    results_path: filings_with_data
    response_mapping:
      entity_type: filing
      fields:
        tax_year: tax_prd_yr
        tax_period: tax_prd
        revenue: totrevenue
        expenses: totfuncexpns
        assets: totassetsend
        liabilities: totliabend
        pdf_url: pdf_url
