handle: on-call
name: On-call assistant
description: Explains the open incidents - what failed, why, what it affects and what to do. It needs no model.
icon: 🚨
tool_packs: [monitoring]
playbook:
  name: Incidents
  inputs:
    question: {type: string, required: false, description: "An incident, a table or a connector; all by default"}
  steps:
    - name: explanation
      action: explain_incidents
      inputs: {question: "{question}"}
  output:
    destinations: [{type: chat}]
playbooks:
  - id: dig-into-incident
    name: A closer look
    description: Has a model go through the incidents, histories and lineage.
    triggers: [dig into]
    inputs:
      question: {type: string, description: What you want to know}
    steps:
      - name: inquiry
        action: research_with_tools
        inputs:
          query: "{question}"
          tools: [list_incidents, get_incident, table_history, trace_lineage]
          max_rounds: 5
          instructions: Say what the evidence shows, what is only likely, and what to check next.
    output:
      source: "{inquiry.findings}"
      destinations: [{type: chat}]
