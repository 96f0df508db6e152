"""The default method's statistical constants, each with its reason.

Sizes that only trade time or memory for precision stand beside the code that they limit.
`benchmarks/ablation.py` shows what the larger parts add.
"""

# What counts as more than chance

SIGNIFICANT_GAIN = 4.0
"""In log-likelihood. One useless parameter gains this much in about one fit of 400."""
SIGNIFICANT_MARGIN = 2.0
"""In standard errors, by which a trial must overturn the plainer choice."""

# Scaling

FENCE = 8.0
"""Median deviations at which a column is cut off: 5.4 standard ones if it is Gaussian."""
LENGTH_COLUMNS = 16
"""With fewer columns a row's length says much about its class, and with more it is scaled away."""
SHARED_UNIT_COLUMNS = 8
"""So many columns near the largest spread are seldom found unless they share a unit."""
QUIET_SPREAD = 0.25
"""Against those columns. One in their unit gains most at this spread, and none at its square."""

# Near copies, by the ratio of squared distances across the gap that follows them

COPY_GAP = 3.0
"""Frames at a cosine of 0.9 have it against other pictures at 0.7."""
SURE_COPY_GAP = 100.0
"""Needs no support from the labels: even in two columns, one row in 100 has it by chance."""
COPY_SHARE = 0.1
"""Of the mean class. A larger tight cluster is a kind within its class, and not one item."""

# Learning

PENALTY_SLACK = 0.02
"""Of the explained variance, given up for a larger penalty, which a new domain wants."""
ROUNDS = 3
"""One on the given labels, one on soft labels, and one that has learnt what junk looks like."""
GIVEN_SHARE = 0.2
"""Of the given labels in the soft ones, which keeps hard data from drifting."""
CORRECTION_ROWS = 20
"""For each coefficient that the likelihood corrects: the usual ten events of the rarer class."""
SIZE_SLACK = 10.0
"""Class sizes within a factor of 1 + this × the noise rate count as equal, if nearly balanced."""
NEARLY_BALANCED = 0.13
"""The imbalance (0 for equal sizes, 1 for one class) that noise explains. At twice it, none."""

# The noise model's priors, which decide only what the data leaves open

PRIOR_ROWS = 15.0
"""The worth of the beliefs that wrong labels are random, and that classes are alike."""
WEAK_PRECISION = 0.3
"""Keeps the sources' weights finite where held-out scores separate the labels."""
ALIKE_PRECISION = 2.0
"""Pulls those weights together, since a plain sum carries over best to a new domain."""
SHARP_ROWS = 2.0
"""Favours large weights: separate classes with wrong labels, over classes that overlap."""
WRONG_ROWS = 6.0
"""Wrong labels taken as seen, against one right one, so that a small set's are not excused."""
MOSTLY_RIGHT = 120.0
"""Times the fourth power of the share of wrong labels. It costs little up to 40%."""
FEW_CLASS_ROWS = 300.0
"""Over the classes squared, against junk and confusions: with few, both look much like overlap."""

# The cautious reading

CAUTIOUS_SHARE = 0.12
"""The most that is flagged where overlap could explain the labels as well as noise does."""
SEPARATED = 0.2
"""Overlap against noise, below which the classes count as separate. At twice it, not at all."""
LOGIT_SHRINKAGE = 0.75
"""Of the classifier's logits, since the priors above read some overlap as noise."""
UNSURE_SHRINKAGE = 0.2
"""The same where no signal was found, so that what chance has fitted only ranks the classes."""
FEW_ROWS = 4.0
"""A label with about this many other rows cannot yet be judged by them."""

# Captions and sparse columns

QUERY_RATE = 0.75
"""Of a class's captions that hold a word, past which the word is taken to be the query."""
EXCESS_AGREEMENT = 0.3
"""Captions that back doubted labels this much more often than those are right repeat the label."""
CAPTION_SHARE = 0.05
"""Of the features' gain. Captions that add less mostly add variance."""
COLUMN_ROWS = 5.0
"""Rows without preference that each sparse column, or bag, is taken to have seen."""
