"""What a build stores about each landmark, and what a review decides. The pipeline and the review share these."""
