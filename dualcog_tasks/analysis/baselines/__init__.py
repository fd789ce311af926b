"""The built-in models. `models` is the way in, `guesses` answers without looking, and `sighted` from the pictures."""
