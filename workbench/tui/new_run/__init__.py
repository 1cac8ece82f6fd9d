"""The form that starts runs."""
