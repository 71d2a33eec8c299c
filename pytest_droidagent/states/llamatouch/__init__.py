"""LlamaTouch's annotations, baselines and data set. Its formats are read; its code is not used."""
