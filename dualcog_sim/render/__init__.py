"""A CPU renderer that gives colour, depth and instance ids of meshes and points."""
