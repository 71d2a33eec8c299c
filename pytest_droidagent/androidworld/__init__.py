"""android_world's tasks, environment and agents behind our interfaces.

No other package imports android_world.
"""
