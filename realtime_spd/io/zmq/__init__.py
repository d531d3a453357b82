"""ZeroMQ: the feed, requests and keys."""
