"""How many events a stretch of time will hold, judged on the data's own past."""
