"""The execution engine: modules and their states, lazy compiling, the cache, calls to and from Python."""
