"""Plan flights: their paths, their timing, and when the landmark is visible."""
