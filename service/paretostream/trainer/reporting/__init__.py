"""What the trainer tells the API process and the models topic."""
