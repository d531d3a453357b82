"""How long after its marker a stimulus lights up, measured with a photodiode on one of the amplifier's channels."""
