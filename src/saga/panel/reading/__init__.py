"""From a file or frame to a `Panel`."""
