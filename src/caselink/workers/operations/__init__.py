"""What an operator does beside the workers: dead letters, and exports of what is held."""
