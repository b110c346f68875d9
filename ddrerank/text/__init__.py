"""Text analysis, and the inverted index of tags that searches and filters run on."""
