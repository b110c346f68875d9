"""Ask of a log which models help, and by how much."""
