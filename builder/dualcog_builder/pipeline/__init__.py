"""The stages of `dualcog build`. `build.py` runs them in order."""
