"""Profiles and events, after Memobase (github.com/memodb-io/memobase), with a store for each speaker."""
