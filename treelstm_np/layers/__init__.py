"""Forward and backward pairs. No layer keeps state: backward is given all that it needs."""
