"""Running the server: gunicorn, the supervisor, its processes, logs and backups."""
