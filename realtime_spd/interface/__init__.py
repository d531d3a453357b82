"""What users and their programs see: the settings, the messages of the feed, the requests and the notices."""
