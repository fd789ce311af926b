"""Flights: manoeuvres, their timing, and when the landmark is seen."""
