"""One module for each format. A reader takes a file and yields what it finds there."""
