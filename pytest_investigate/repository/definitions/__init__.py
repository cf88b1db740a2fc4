"""From a name in the code to the definitions that it may mean."""
