"""Least squares and k-means, on arrays."""
