"""What the client keeps of each submission. docs/reference/store.md describes the files."""
