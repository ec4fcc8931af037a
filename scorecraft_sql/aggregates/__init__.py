"""Pure functions from an ibis table to an ibis expression. Nothing here runs a query."""
