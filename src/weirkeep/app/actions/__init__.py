"""What a playbook's steps can do. Each module gives typed tools for one step, and loads heavy libraries late."""
