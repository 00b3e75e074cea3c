"""Running the models: their files, and the processes that encode."""
