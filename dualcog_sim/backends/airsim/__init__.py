"""The AirSim back end, which uses AirSim's RPC protocol."""
