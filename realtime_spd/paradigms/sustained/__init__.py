"""What imagery and SSVEP share: the person holds a state, and a command fires when it has lasted."""
