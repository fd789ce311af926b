"""Pages that a person works in, and the local server behind them."""
