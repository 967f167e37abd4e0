"""Model and site to plan. Everything here is pure."""
