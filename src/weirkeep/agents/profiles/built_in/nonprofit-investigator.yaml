handle: nonprofit-investigator
name: Nonprofit investigator
description: Finds a nonprofit's officers and grants, and the federal contributions made under its officers' names.
icon: 🕵️
data_sources:
  - connector_id: propublica-nonprofits
  - connector_id: irs-990
  - connector_id: openfec
tool_packs: [knowledge_graph]
playbook: nonprofit-investigation
