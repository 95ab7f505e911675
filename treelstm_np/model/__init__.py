"""A trained `Model`, and the run that makes one: prediction, saving and explanation."""
