"""Checks of the paper's numbers and tests of its conclusions."""
