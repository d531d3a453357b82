"""The reference that observations are measured against, and all that moves it."""
