"""AirSim, spoken to over its RPC protocol."""
