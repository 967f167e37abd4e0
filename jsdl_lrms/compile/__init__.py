"""From a job, a sweep, a batch or a flow to the units that the scheduler is given."""
