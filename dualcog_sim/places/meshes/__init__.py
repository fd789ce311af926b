"""City models, textured meshes and single models."""
