"""The two video tasks: their prompts, and the frame sampler."""
