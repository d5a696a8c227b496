"""The page that shows what the compiler did: `record` watches a compile, and `page` writes it down."""
