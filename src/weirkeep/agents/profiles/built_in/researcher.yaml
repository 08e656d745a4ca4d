handle: researcher
name: Researcher
description: Researches a question on the web, works out what is still missing, looks for that, and writes a report.
icon: 🔎
tool_packs: [web, documents]
max_research_rounds: 4
playbook:
  name: Research
  inputs:
    query: {type: string, description: The question to research}
  steps:
    - name: first_findings
      action: research_with_tools
      inputs: {query: "{query}", tools: [search_web, fetch_page]}
    - name: gap_analysis
      action: llm_analyze
      inputs:
        question: "{query}"
        findings: "{first_findings.findings}"
        instructions: >-
          List up to five things that the findings leave unanswered, rest on one source for, or disagree on, each as a
          question that a search could answer. List none if the question is answered well.
        output_schema:
          fields: [{name: gaps, type: "string[]"}]
    - name: further_findings
      action: research_with_tools
      condition: "len({gap_analysis.gaps}) > 0"
      inputs:
        query: "{query}"
        gaps: "{gap_analysis.gaps}"
        instructions: Look only into these gaps, and say which of them remain.
        tools: [search_web, fetch_page]
    # Last, since a model that has read your documents may no longer go to the web.
    - name: saved
      action: search_documents
      inputs: {query: "{query}", max_results: 5}
    - name: report
      action: synthesize_report
      inputs:
        title: "{query}"
        template: investigation_report
        background: "{saved}"
        first_findings: "{first_findings.findings}"
        further_findings: "{further_findings.findings}"
        gaps: "{gap_analysis.gaps}"
  output:
    destinations: [{type: chat}]
