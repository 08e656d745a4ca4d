"""What each agent has done, in words, and answers to questions about it."""
