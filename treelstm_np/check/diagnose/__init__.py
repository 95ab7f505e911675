"""How a fault is found and located. `cell_check.py` and `loss_check.py` are the ways in."""
