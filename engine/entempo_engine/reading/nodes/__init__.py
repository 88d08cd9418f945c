"""From the endpoints' cells to nodes."""
