"""The whole job, for Python and the commands alike: read, embed, fit, predict and evaluate."""
