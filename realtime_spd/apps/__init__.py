"""Programs that are clients of the service: the console, the communicator and the bridge."""
