"""From the record of a flight to its scores. It needs no world, so it works without the sim extra."""
