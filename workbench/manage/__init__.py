"""What a user does with a run that exists: watch it, search it, question it, grade it and delete it."""
