"""Read a footage folder: its photos or video, its poses, and its landmarks."""
