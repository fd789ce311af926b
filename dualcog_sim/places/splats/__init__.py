"""Read Gaussian splats, and find the objects in them."""
