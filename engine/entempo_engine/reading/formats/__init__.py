"""Each kind of file, or a table in memory, becomes blocks of rows of text."""
