"""Plan items from real footage. No camera can be placed, so only what the photos and the video support is asked."""
