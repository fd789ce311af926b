"""Reviews of a build: the decisions, what they do to the next build, and the page that takes them."""
