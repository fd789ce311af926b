"""Import, write and load datasets: the official release, and Hugging Face datasets of our own."""
