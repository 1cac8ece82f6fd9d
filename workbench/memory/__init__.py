"""One strategy on one store, with the models that it uses."""
