"""Nearest neighbours, and the fuzzy-rough merit that shares their search."""
