"""Reading and writing files, limits on input, and progress bars. Nothing here knows of drones."""
