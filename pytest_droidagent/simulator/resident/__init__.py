"""uiautomator2's resident server, as it runs on the simulated phone."""
