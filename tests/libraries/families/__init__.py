"""Each module writes sequences of operations for one family of library classes."""
