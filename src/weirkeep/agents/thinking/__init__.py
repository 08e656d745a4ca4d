"""What model steps do: analysis, reports and research, on inputs of any size."""
