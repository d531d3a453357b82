"""Files, LSL and ZeroMQ."""
