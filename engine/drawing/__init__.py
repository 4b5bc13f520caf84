"""What one frame drew: its calls in order, the pixels that each touched, and why an object is not to be seen."""
