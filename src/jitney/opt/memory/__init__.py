"""What instructions and calls do to memory, and the passes that remove or join loads and stores."""
