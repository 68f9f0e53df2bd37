"""Series, kept up as labels, links, verdicts and erasures arrive."""
