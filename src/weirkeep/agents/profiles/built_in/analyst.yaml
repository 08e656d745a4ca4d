handle: analyst
name: Warehouse analyst
description: Answers questions about your measures in plain words, under your business rules.
icon: 📊
tool_packs: [warehouse]
playbook:
  name: Warehouse analyst
  inputs:
    question: {type: string, description: "A question, such as: revenue by month last year"}
    conversation: {type: "string[]", required: false, description: "The earlier questions, the oldest first"}
  steps:
    - name: answer
      action: ask
      inputs: {question: "{question}", conversation: "{conversation}"}
  output:
    destinations: [{type: chat}]
