"""Images: decoding, reading files, and bringing them to 8 bits."""
