"""Memory Workbench: the application. Its public interface is the `workbench` command."""
