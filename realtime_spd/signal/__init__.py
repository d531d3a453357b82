"""From chunks of samples to clean hops, filtered bands and sliding covariances."""
