"""The clean data set: which items are kept, how they are split, and how they are written."""
