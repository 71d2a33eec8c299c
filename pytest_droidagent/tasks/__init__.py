"""The ``Task`` class, suites of tasks, and the built-in suite."""
