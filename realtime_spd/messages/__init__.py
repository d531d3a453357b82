"""What the service publishes, and the requests that it takes."""
