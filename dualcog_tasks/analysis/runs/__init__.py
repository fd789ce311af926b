"""Read finished runs, in whatever form users have them."""
