"""The model path. `asking` is the one way to a model; `analyzing` and `judging` are what a dream asks it."""
