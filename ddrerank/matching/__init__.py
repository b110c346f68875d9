"""Understand a query: resolve its words against the catalog's, and score how well items match."""
