"""What differs between benchmarks in grading and reporting. Their readers are in `datasets/formats`."""
