"""How experience is written to memory and recalled."""
