"""What analyses return, and how it is shown. Only `report` loads NumPy and pyarrow."""
