"""The lab: this package in the browser. `assemble.py` builds it, and docs/lab.md describes it."""
