"""Exports that have their own shape. Each ends in ddrerank's columns."""
