"""Teams: their members, folders, threads and activity, and the agents that are shared with them."""
