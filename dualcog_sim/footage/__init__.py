"""Real pictures: photos with their poses, and the landmarks that they show."""
