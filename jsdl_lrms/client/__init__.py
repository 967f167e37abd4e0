"""The client, its store and its tracker."""
