"""The score: what is known of a user, the signals that follow from it, and their weights."""
