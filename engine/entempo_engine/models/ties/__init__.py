"""Models of hidden ties: a prior over ties, and a process of events for each state."""
