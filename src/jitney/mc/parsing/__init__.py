"""From assembly text to a streamer: statements, macros, tokens, and then a directive or an instruction."""
