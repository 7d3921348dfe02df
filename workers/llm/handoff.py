"""The provider `handoff`: a request is stored for whoever will be the model, and nothing is sent."""


class Awaiting(Exception):
    """A request is stored, and has no answer yet.

    A job that has other requests catches it, issues those, and raises it at the end: the runner then sets the job
    aside until one of them is answered.
    """
