"""How the console learns who is calling, and what they may do."""
