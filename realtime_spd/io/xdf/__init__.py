"""XDF: the container, and the service's own recordings."""
