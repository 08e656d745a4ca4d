# It calls the connectors propublica-nonprofits, irs-990 and openfec, which `weirkeep playbook add` brings along.
id: nonprofit-investigation
name: Nonprofit investigation
description: A nonprofit's officers and grants, and the federal contributions made under its officers' names
execution_mode: hybrid
triggers: [investigate nonprofit]

inputs:
  entity_name: {type: string, description: "The organisation's name, or a part of it"}

steps:
  - name: existing_knowledge
    action: search_knowledge_graph
    inputs: {entity_name: "{entity_name}", entity_types: [ORG], max_hops: 2}

  - name: nonprofits
    action: call_connector
    connector: propublica-nonprofits
    endpoint: search_organizations
    inputs: {q: "{entity_name}"}

  # ProPublica gives no officers or grants, so those come from the returns themselves.
  - {name: all_officers, action: call_connector, connector: irs-990, endpoint: list_officers}
  - name: its_officers
    action: transform_data
    inputs: {data: "{all_officers}"}
    operations: &its_own
      - {type: filter, field: organization, operator: contains, value: "{entity_name}"}
  - {name: all_grants, action: call_connector, connector: irs-990, endpoint: list_grants}
  - {name: grants, action: transform_data, inputs: {data: "{all_grants}"}, operations: *its_own}

  - name: officers
    action: extract_entities
    inputs: {data: "{its_officers}", entity_types: [PERSON], relationship_type: OFFICER_OF}

  - name: contributions
    action: call_connector
    connector: openfec
    endpoint: search_contributions
    for_each: "{officers.entities}"
    as: officer
    inputs: {contributor_name: "{officer.name}", max_records: 500}

  - name: connections
    action: cross_reference
    inputs: {dataset_a: "{officers.entities}", dataset_b: "{contributions.results}", match_strategy: fuzzy_name}

  - name: review
    step_type: approval
    preview_from: connections
    prompt: >-
      {connections.count} contributions were made under the names of {officers.count} officers. A shared name is a
      lead, and no proof. Save the report, and add the records to the knowledge graph?

  - name: report
    action: synthesize_report
    inputs:
      nonprofits: "{nonprofits}"
      officers: "{its_officers}"
      grants: "{grants}"
      connections: "{connections}"
      existing_knowledge: "{existing_knowledge}"
    params: {template: nonprofit_investigation_report}

output:
  source: report
  destinations:
    - type: chat
    - type: document
    # Only this organisation's part of the returns, which may be a whole year's.
    - {type: knowledge_graph, data: "{nonprofits}"}
    - {type: knowledge_graph, data: "{its_officers}"}
    - {type: knowledge_graph, data: "{grants}"}
    - {type: knowledge_graph, data: "{contributions}"}
