"""The four image tasks: their prompts, and images as they are sent."""
