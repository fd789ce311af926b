"""Point clouds: their formats, their ground, and the solids that they leave open."""
