"""The `fusion-train` command, one verb a file. Verbs import torch only when they run, so that --help is quick."""
