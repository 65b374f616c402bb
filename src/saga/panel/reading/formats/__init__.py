"""One module for each family of file formats, each giving a `Table`."""
