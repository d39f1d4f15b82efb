"""What the pixels say about the cameras: orientation and parallax."""
