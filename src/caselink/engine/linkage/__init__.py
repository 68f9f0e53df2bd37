"""Crime linkage: encode, retrieve, rescore, explain."""
