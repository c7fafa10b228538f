"""Import and export. Readers turn files into native rows; the core validates and merges them."""
