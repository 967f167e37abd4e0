"""A sweep as groups of members that one script serves. Pure."""
