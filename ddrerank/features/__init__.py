"""What stores keep about each item and each user, for signals to read."""
