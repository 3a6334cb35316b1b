"""Exercise checks and sliders."""
