"""The bandit rules, a file each."""
