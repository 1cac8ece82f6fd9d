"""The dashboard. It draws journals and runs `workbench` commands, and holds no logic of its own."""
