"""What runs will cost, found by rehearsing a sample of their steps in memory and timing a few."""
