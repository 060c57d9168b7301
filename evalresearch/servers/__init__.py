"""The lab and the researcher's model over HTTP, for agents that are not ours.

Nothing is imported here, because `evalresearch lab` needs only the client and starts for each call.
"""
