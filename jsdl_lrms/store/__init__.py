"""What the client keeps of each submission. docs/reference/store.md describes the files.

Each file is written under another name and then renamed or linked, with no locks, so that several login nodes
can share a store. `Record` and `Entry` are the fields of a submission's file. A field that is absent has its
default, and times are ISO 8601.
"""
