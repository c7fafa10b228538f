"""One module for each page. A page reads and translates, and the core decides."""
