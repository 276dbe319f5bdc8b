"""The `fusion` command, one verb a file."""
