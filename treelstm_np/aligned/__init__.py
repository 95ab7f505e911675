"""All that only the default preset needs: alignment, features, its network, augmentation."""
