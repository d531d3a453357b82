"""Plain values, and the rules for reading them: settings, messages, channels, trials."""
