"""The browser console: one more client of the public ZeroMQ interface."""
