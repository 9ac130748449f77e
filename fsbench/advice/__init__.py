"""Which features to keep: one subset, with an honest score, and ways to take it away."""
