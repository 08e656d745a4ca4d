"""The language of playbooks: reading, references, expressions and checking."""
