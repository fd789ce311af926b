"""Back ends: the interface of anything that draws a camera's view, and simulators that implement it."""
