"""What the contextual rules learn with: scaled contexts, features, and ridge regression."""
