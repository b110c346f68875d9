"""Request bodies and Painless, as pure functions. Nothing here does I/O."""
