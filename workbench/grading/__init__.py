"""Graders: rules, model judges, and the controls that audit them."""
