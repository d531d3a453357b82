"""Work on recordings: training, evaluation, replay and the report."""
