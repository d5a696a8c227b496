"""The directives that every ELF target shares. Each reads its arguments and calls the streamer."""
