"""EEG as it arrives: streams, channels, electrode sites, markers and trials."""
