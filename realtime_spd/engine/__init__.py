"""Samples and markers in, decisions and commands out. Nothing here touches a file, a socket or a clock."""
