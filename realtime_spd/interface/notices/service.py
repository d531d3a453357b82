"""The notices of the service: its streams, its files, its models and its screen."""
