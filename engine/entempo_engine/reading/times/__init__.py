"""From the time column's cells to exact instants."""
