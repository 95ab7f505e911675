"""From a fault to the line that holds it. `locate.py` is the way in."""
