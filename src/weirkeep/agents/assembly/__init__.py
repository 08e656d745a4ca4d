"""What the Assembly Agent does to texts. None of it reads the project."""
