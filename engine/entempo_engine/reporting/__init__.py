"""What analyses return, and how it is shown. `text` and `headlines` are quick to import."""
