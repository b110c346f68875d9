"""The score: the formula over text and signals, its weights, and their fit."""
