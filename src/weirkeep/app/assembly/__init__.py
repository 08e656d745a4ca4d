"""The Assembly Agent: from a plain request to a change that a person accepts."""
