"""The lab's Python side, which runs in the browser's worker."""
