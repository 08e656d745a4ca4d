"""What is stored of executions: each one, its steps, and the watermarks of polls."""
