"""An equalizer's course: a capture, with the sent symbols where they are known."""
