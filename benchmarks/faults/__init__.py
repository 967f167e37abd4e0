"""Submissions under faults, judged by what the applications did. Run as `python -m benchmarks.faults`.

It submits single jobs, sweeps, batches, flows and jobs with transfer jobs to a real Slurm, each call from its
own process. Single faults alternate with random mixtures. The seed fixes the faults, but not the timing.

- The client is killed before a step that changes a file, runs a program or sends a request, and before a
  reply is read. Or the disk, which holds the store and the job folders, fills there until the call ends.
- A request or a reply is lost or delayed, by a wrapper around the command or in the HTTP client. A delayed
  request reaches Slurm later, often as a duplicate. Queries, releases and cancels fail too, and a queue limit
  refuses jobs.
- The client is cut off before the reply: sbatch is killed, the ssh connection is shut, or HTTP raises.
- slurmctld is stopped before a call and started after it, or another caller makes the same call at once.

A caller with a key repeats its call until it has an id. One without a key repeats only after an error that
says that nothing was queued. A job that the full disk kept from starting, and that says so, is submitted
again.

Each application appends its number to one file, and exits with a code that follows from that number. Transfer
jobs append each result to another. A job is lost if it never ran, unless its caller had neither a key nor an
answer. An ending is wrong if it is not the application's own or a stage-out on the full disk, or if a
finished job's result is missing. `unknown` counts as wrong.

The tests make a short run, and another with --without-claims, which must find jobs that ran twice.
"""
