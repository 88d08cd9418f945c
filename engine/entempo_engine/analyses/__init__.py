"""One folder for each kind of job, under its name."""
