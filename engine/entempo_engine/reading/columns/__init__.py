"""What each column means: by option, then by name, then by content."""
