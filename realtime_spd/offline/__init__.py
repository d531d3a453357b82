"""Work on recordings: training, evaluation, replay and reports."""
