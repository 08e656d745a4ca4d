"""Where the results of playbooks go: workspaces, documents, downloads and notifications, each with an owner."""
