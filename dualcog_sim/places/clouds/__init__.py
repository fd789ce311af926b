"""Read point clouds, find their ground and their objects, and give their buildings walls."""
