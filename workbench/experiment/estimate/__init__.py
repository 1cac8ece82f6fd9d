"""Estimating what runs will cost, by simulating a sample of their steps and timing a few."""
