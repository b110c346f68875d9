"""Each module is a program: `python -m benchmarks.search --help`. See docs/benchmarks.md."""
