"""Small model-written projects, each in Python and JavaScript, with places marked for bugs."""

from evalresearch.tasks.agentic.projects import bookings, league, notices, packages, shop

PROJECTS = (bookings.PROJECT, league.PROJECT, notices.PROJECT, packages.PROJECT, shop.PROJECT)
