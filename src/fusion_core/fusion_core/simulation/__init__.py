"""A generated street at dusk, for the demo, the benchmark and tests."""
