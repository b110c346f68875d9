"""What a `Ranker` does between its caller and the store. Nothing here imports pandas."""
