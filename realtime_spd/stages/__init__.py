"""The streaming steps. Each keeps its own state and is driven by samples alone."""
