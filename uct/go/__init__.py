"""What a Go program needs around its search: counting, manners, the clock, SGF and GTP."""
