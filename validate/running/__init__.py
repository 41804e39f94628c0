"""From a case to an observation, in a sandbox. Nothing here knows of issues."""
