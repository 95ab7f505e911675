"""A model's answer at every node of a tree, as a record, a table for the terminal and a page."""
