"""What an agent is: its profile, what that grants, and where it is kept."""
