"""The metrics of flights, and their means. They need only records, so they work without the sim extra."""
