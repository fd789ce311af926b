"""Side-by-side measurements. docs/performance.md has the commands and the current figures."""
