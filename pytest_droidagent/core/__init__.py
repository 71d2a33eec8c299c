"""Plain data and pure logic."""
