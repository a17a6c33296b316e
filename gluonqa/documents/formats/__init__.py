"""One module for each kind of file, which reads it into blocks."""
