"""How a fault is located in a learner's code, and reported."""
