"""Flows as graphs of jobs and gates. All of it is pure."""
