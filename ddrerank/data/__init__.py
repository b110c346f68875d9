"""From sources to the two tables that everything learns from: a catalog and an event log."""
