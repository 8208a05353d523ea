"""The spool also holds admitted events whenever an output is slow for a moment."""


def rejected(running, at_least=0):
    """The rejected events alone. Without `at_least`, those that are on disk right now."""
    options = ("--reason", "rejected")
    return running.wait_for_spool(at_least, *options) if at_least else running.spool(*options)
