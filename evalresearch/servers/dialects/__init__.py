"""The providers' wire formats, each read into a `Request` and written from a `Reply`.

A request is built afresh from the few things that are read, and never passed on. So no parameter
that we have not thought of can reach the provider, change the route or raise the price.
"""
