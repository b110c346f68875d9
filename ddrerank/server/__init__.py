"""The HTTP API and the admins' console."""
