"""The runtime linker: objects in, addresses out."""
