"""What a run is, whichever host makes it: its switches, its identity, and what its replies and failures show."""
