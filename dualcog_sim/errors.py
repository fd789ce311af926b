"""The one error that this package raises for its users."""


class SceneError(Exception):
    """A scene file or a simulator cannot be used. The message names it, the cause, and what to try."""
