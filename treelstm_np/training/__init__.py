"""The training loop and what it needs, for any network. Nothing here knows of any task."""
