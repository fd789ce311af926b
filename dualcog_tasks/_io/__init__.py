"""Reading and writing files, limits on input, and progress bars. Nothing here is particular to the benchmark."""
