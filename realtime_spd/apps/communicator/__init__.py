"""A communicator that is worked by selections alone. It is a client of the service, which knows nothing of it."""
