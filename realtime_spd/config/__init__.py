"""The settings that users give, and the constants that models store."""
