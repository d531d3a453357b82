"""The four built-in paradigms and their two families. They register through entry points, as any package may."""
