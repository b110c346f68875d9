"""Text search: items become tags, and queries and filters become conditions on tags."""
