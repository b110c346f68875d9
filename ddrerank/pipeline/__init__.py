"""The jobs: read the sources, learn, fit, publish, and look after what is published."""
