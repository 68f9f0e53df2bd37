"""The published Siamese autoencoder: its settings, its score, its variants and its experiments."""
